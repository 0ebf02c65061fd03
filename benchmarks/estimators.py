"""The scikit-learn estimators. ``python -m benchmarks.estimators`` compares them with its own."""

from functools import partial
from timeit import repeat

from sklearn import linear_model

from fastsparse import datasets, lasso, ridge
from fastsparse import sklearn as estimators

SHAPES = {"small": (200, 50), "wide": (500, 5_000), "tall": (20_000, 200)}
# Each estimator's parameters, and the verb that does nearly the same work.
TASKS = {
    "Lasso": ({"alpha": 0.05}, partial(lasso.fit, alpha=0.05)),
    "LassoCV": ({"eps": 0.01}, partial(lasso.cv, folds=5, alpha_min_ratio=0.01)),
    "Ridge": ({}, partial(ridge.fit, alpha=0.01)),
    "RidgeCV": ({}, partial(ridge.cv, n_alphas=3)),
}


class Estimators:
    params = list(TASKS), list(SHAPES)
    param_names = "estimator", "shape"

    def setup(self, name, shape):
        self.X, self.y, _ = datasets.simulate(*SHAPES[shape], 20, correlation=0.5)
        self.model = getattr(estimators, name)(**TASKS[name][0])

    def time_fit(self, name, shape):
        self.model.fit(self.X, self.y)

    def peakmem_fit(self, name, shape):
        self.model.fit(self.X, self.y)


def main():
    print("| estimator | shape | scikit-learn (ms) | ours (ms) | the verb (ms) | lead |")
    print("|---|---|---|---|---|---|")
    for shape, size in SHAPES.items():
        X, y, _ = datasets.simulate(*size, 20, correlation=0.5)
        for name, (parameters, verb) in TASKS.items():
            fits = [getattr(each, name)(**parameters).fit for each in (linear_model, estimators)]
            theirs, ours, bare = (
                1e3 * min(repeat(partial(fit, X, y), number=1, repeat=4)) for fit in [*fits, verb]
            )
            figures = f"{theirs:.2f} | {ours:.2f} | {bare:.2f} | {theirs / ours:.1f}"
            print(f"| {name} | {shape} | {figures} |")


if __name__ == "__main__":
    main()
