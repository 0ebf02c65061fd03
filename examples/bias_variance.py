"""Draw the bias-variance trade-off of ridge and the lasso, for a sparse and a dense truth.

Run ``python examples/bias_variance.py [picture.png]``. The lasso wins where few coefficients
matter, and ridge where all of them do.
"""

import sys

import numpy as np
from matplotlib import pyplot

from fastsparse import datasets, risk

N, P, SIGMA = 60, 40, 1.0

rows = datasets.simulate(N + 1000, P, 0, correlation=0.5).X
X, X_new = rows[:N], rows[N:]
signs = np.random.default_rng(0).choice([-1, 1], P)

figure, axes = pyplot.subplots(2, 2, figsize=(9, 7), sharey=True, layout="constrained")
for k, pair in zip((3, P), axes, strict=True):
    coef = signs * (np.arange(P) < k) * np.sqrt(2 / k)
    for estimator, ax in zip(("ridge", "lasso"), pair, strict=True):
        parts = risk.bias_variance(X, coef, SIGMA, estimator, X_new=X_new)
        parts.plot(ax).set_title(f"{estimator}: {k} of {P} coefficients are non-zero")
        best = parts.risk.argmin()
        print(f"k={k:2} {estimator}: least risk {parts.risk[best]:.2f} at {parts.alphas[best]:.3f}")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "bias_variance.png")
