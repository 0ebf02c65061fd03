"""From data to a chosen model, on a real table and on a simulated study of 30,000 genes."""

from time import perf_counter

from sklearn.datasets import load_diabetes

from fastsparse import datasets, lasso


def cross_validate(title, X, y, **options):
    start = perf_counter()
    cv = lasso.cv(X, y, standardize=True, **options)
    seconds = perf_counter() - start
    fits = (cv.n_folds + 1) * len(cv.alphas)
    print(f"== {title} ==\n\n{cv}\n\n{fits:,} fits took {seconds:.3f} s.\n\n{cv.one_se}\n")
    return cv


patients, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
cross_validate("Diabetes", patients, progression)

expression, trait, effects = datasets.simulate(500, 30_000, 10, correlation=0.5, snr=10)
# Refitting the selected genes undoes the shrinkage, which lets a smaller model win.
cv = cross_validate("A simulated study of 30,000 genes", expression, trait, relax=1)
selected, causal = set(cv.one_se.support), set(effects.nonzero()[0])
print(
    f"Selected {len(selected & causal)} of the {len(causal)} genes that have an effect, "
    f"and {len(selected - causal)} that have none."
)
