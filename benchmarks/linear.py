"""asv suites for least squares, ridge and the constrained lasso."""

from fastsparse import lasso, ols, ridge
from fastsparse.datasets import simulate

PROBLEMS = {
    "small": lambda: simulate(200, 50, 10, correlation=0.5),
    "tall": lambda: simulate(30_000, 500, 50, correlation=0.5),
    "wide": lambda: simulate(1_500, 15_000, 50, correlation=0.5),
    "sparse": lambda: simulate(20_000, 200_000, 200, nonzeros_per_column=20),
}


class Suite:
    param_names = ("problem",)
    params = (list(PROBLEMS),)

    def setup(self, problem):
        self.X, self.y, self.coef = PROBLEMS[problem]()


class LeastSquares(Suite):
    def time_fit(self, problem):
        ols.fit(self.X, self.y)

    def peakmem_fit(self, problem):
        ols.fit(self.X, self.y)


class Ridge(Suite):
    def time_fit(self, problem):
        ridge.fit(self.X, self.y, 1 / len(self.y))

    def time_path(self, problem):
        ridge.path(self.X, self.y)

    def peakmem_path(self, problem):
        ridge.path(self.X, self.y)


class LeaveOneOut(Suite):
    params = (["small", "tall", "wide"],)

    def time_cv(self, problem):
        ridge.cv(self.X, self.y)

    def peakmem_cv(self, problem):
        ridge.cv(self.X, self.y)


class Constrained(Suite):
    """Each budget should cost about as much as `time_alpha`, which reaches the same fit."""

    def setup(self, problem):
        super().setup(problem)
        self.alpha = lasso.path(self.X, self.y, n_alphas=1).alphas[0] / 20
        fit = lasso.fit(self.X, self.y, self.alpha)
        self.norm = abs(fit.coef).sum()
        self.loss = fit.objective - self.alpha * self.norm

    def time_alpha(self, problem):
        lasso.fit(self.X, self.y, self.alpha)

    def time_max_l1(self, problem):
        lasso.fit(self.X, self.y, max_l1=self.norm)

    def time_max_loss(self, problem):
        lasso.fit(self.X, self.y, max_loss=self.loss)

    def time_square_root(self, problem):
        lasso.fit_sqrt(self.X, self.y)

    def peakmem_max_l1(self, problem):
        lasso.fit(self.X, self.y, max_l1=self.norm)
