"""Tell praise from blame in film reviews, from a sparse matrix of word and phrase counts.

With FASTSPARSE_DATA set to a folder that holds imdb.npz, it reads 25,000 real reviews (Maas et al.
2011). Otherwise it makes some up.
"""

import os
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.model_selection import train_test_split

from fastsparse import lasso


def real_reviews(file):
    with np.load(file) as data:
        counts = sparse.csc_array((data["data"], data["indices"], data["indptr"]), data["shape"])
        return counts, np.where(data["y"], "praise", "blame"), data["feature_names"]


def invented_reviews(count=4000):
    rng = np.random.default_rng(0)
    telling = {"praise": ["great", "moving", "witty", "long"], "blame": ["dull", "awful", "long"]}
    labels = rng.choice(list(telling), count)
    texts = [
        " ".join([*rng.choice(telling[label], 2), *(f"word{k}" for k in rng.zipf(1.3, 60))])
        for label in labels
    ]
    vectorizer = CountVectorizer(ngram_range=(1, 2))
    return vectorizer.fit_transform(texts), labels, vectorizer.get_feature_names_out()


file = Path(os.environ.get("FASTSPARSE_DATA", ""), "imdb.npz")
counts, labels, phrases = real_reviews(file) if file.exists() else invented_reviews()
X, X_test, y, y_test = train_test_split(counts, labels, test_size=0.2, random_state=0)
tf_idf = TfidfTransformer().fit(X)

start = perf_counter()
cv = lasso.cv(tf_idf.transform(X), y, family="binomial", folds=3, n_alphas=20, alpha_min_ratio=6e-3)
print(f"{cv}\n\nCross-validation took {perf_counter() - start:.1f} s.\n")

fit = cv.one_se
accuracy = (fit.classify(tf_idf.transform(X_test)) == y_test).mean()
print(f"{len(fit.support):,} of {len(phrases):,} phrases classify {accuracy:.1%} of new reviews.")
order = fit.support[fit.coef[fit.support].argsort()]
for label, strongest, sign in zip(fit.classes, (order[:8], order[::-1][:8]), (-1, 1), strict=True):
    print(f"{label}: {', '.join(phrases[j] for j in strongest if sign * fit.coef[j] > 0)}")
