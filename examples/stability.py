"""Stability selection: keep the columns that the lasso picks early in most bootstrap samples."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fastsparse import Design, datasets, lasso

SAMPLES, PICKS, THRESHOLD = 100, 20, 0.7

X, y, coef = datasets.simulate(300, 2000, 5, snr=10)
n, p = X.shape
design = Design(X)


def picked(seed):
    counts = np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n))  # in place of X[rows]
    path = lasso.path(design, y, sample_weight=counts, max_features=PICKS, threads=1)
    return path[-1].coef != 0


with ThreadPoolExecutor() as pool:
    frequencies = np.mean(list(pool.map(picked, range(SAMPLES))), axis=0)

for column in np.flatnonzero((frequencies >= THRESHOLD) | (coef != 0)):
    print(f"column {column}: picked {frequencies[column]:.0%} of the time; true {coef[column]:.2f}")
