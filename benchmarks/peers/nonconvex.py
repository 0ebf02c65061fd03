"""Time best subsets and MCP against their peers, and compare the objectives that each reaches.

Install the peers first, with `sh benchmarks/peers/install.sh python r`.
"""

import argparse
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from benchmarks.peers.exchange import read_coefs, write_problem
from benchmarks.peers.roster import OUR_WORKER, PYTHON_WORKER, R_WORKER, Solver
from benchmarks.peers.runner import Budget, Runner, SolverError
from benchmarks.problem import Problem
from fastsparse.datasets import simulate

GAMMA = 3.0
BUDGET = Budget(time_limit=120, least_seconds=0.5)


@dataclass(frozen=True)
class Entry:
    solver: Solver
    setting: float | None = None
    timed: bool = True  # or else it only sets a standard for the objective


OUR_SUBSETS = Entry(Solver("fastsparse", OUR_WORKER, "ours_subsets"))
LEAPS = Entry(Solver("leaps", R_WORKER, "call_leaps"))
ABESS = Entry(Solver("abess", PYTHON_WORKER, "abess_path"))
ABESS_SIZES = Entry(Solver("abess, sizes 10, 20, 30", PYTHON_WORKER, "abess_some_sizes"), 10, False)
L0LEARN = Entry(Solver("L0Learn", PYTHON_WORKER, "l0learn"))
L0LEARN_SWAPS = Entry(Solver("L0Learn with swaps", PYTHON_WORKER, "l0learn_swaps"))
SEARCHES = OUR_SUBSETS, ABESS, ABESS_SIZES, L0LEARN
OUR_MCP = Entry(Solver("fastsparse", OUR_WORKER, "ours_mcp"))
SKGLM = Entry(Solver("skglm", PYTHON_WORKER, "skglm_mcp"), 1e-4)


@dataclass(frozen=True)
class Case:
    shape: tuple[int, int, int]  # n, p and the true size
    correlation: float
    largest: int | None  # size; None for a path of MCP
    entries: tuple[Entry, ...]  # ours first

    def draw(self, seed: int) -> tuple[Problem, np.ndarray]:
        X, y, coef = simulate(*self.shape, correlation=self.correlation, seed=seed)
        X -= X.mean(axis=0)
        X /= X.std(axis=0)
        y -= y.mean()
        start = np.abs(y @ X).max() / len(y)
        count = 100 if self.largest is None else self.largest + 1
        return Problem(X, y, "gaussian", start * np.geomspace(1, 1e-2, count), start), coef


CASES = {
    "proof-40": Case((300, 40, 20), 0.8, 40, (OUR_SUBSETS, LEAPS)),
    "search-ar": Case((400, 5_000, 20), 0.85, 30, (*SEARCHES, L0LEARN_SWAPS)),
    "search-wide": Case((1_000, 50_000, 20), 0, 30, SEARCHES),
    "mcp-small": Case((200, 50, 10), 0.5, None, (OUR_MCP, SKGLM)),
    "mcp-ar": Case((400, 5_000, 20), 0.85, None, (OUR_MCP, SKGLM)),
    "mcp-wide": Case((1_000, 50_000, 20), 0, None, (OUR_MCP, SKGLM)),
}


def refitted_rss(problem: Problem, coefs: sparse.csr_array) -> np.ndarray:
    """The RSS of least squares on each row's support; NaN for an empty one."""
    rss = np.full(coefs.shape[0], np.nan)
    for row, support in enumerate(np.split(coefs.indices, coefs.indptr[1:-1])):
        if len(support):
            rss[row] = np.linalg.lstsq(problem.X[:, support], problem.y, rcond=None)[1][0]
    return rss


def mcp_objectives(problem: Problem, coefs: sparse.csr_array) -> np.ndarray:
    used, alphas = np.unique(coefs.indices), problem.alphas[:, None]
    coefs = coefs[:, used].toarray()
    capped = np.minimum(np.abs(coefs), GAMMA * alphas)
    losses = ((problem.y - coefs @ problem.X[:, used].T) ** 2).mean(axis=1) / 2
    return losses + (alphas * capped - capped**2 / (2 * GAMMA)).sum(axis=1)


def verdict(ours: np.ndarray, theirs: np.ndarray) -> str:
    ratios = (ours / theirs)[np.isfinite(ours / theirs)]
    return (
        f"ours is lower on {(ratios < 1 - 1e-6).sum()} and higher on {(ratios > 1 + 1e-6).sum()} "
        f"of {len(ratios)}; ratio {ratios.mean():.4f} on average, {ratios.max():.4f} at worst"
    )


def compare(name: str, seed: int, runner: Runner, folder: Path) -> None:
    case = CASES[name]
    problem, truth = case.draw(seed)
    write_problem(problem, folder)
    judge = mcp_objectives if case.largest is None else refitted_rss
    our_seconds = ours = None
    for index, entry in enumerate(case.entries):
        file = folder / f"coefs{index}"
        try:
            seconds = runner.time(entry.solver, entry.setting, folder, file, BUDGET) or np.inf
        except SolverError as error:
            if index == 0:
                raise
            print(f"| {name} | {entry.solver.name} | | | {error} |", flush=True)
            continue
        reached = judge(problem, read_coefs(file, problem)) if file.exists() else None
        if index == 0:
            our_seconds, ours = seconds, reached
        timing = f"{seconds:.3g} | {seconds / our_seconds:.1f}×" if entry.timed else " | "
        remark = verdict(ours, reached) if index and reached is not None else ""
        print(f"| {name} | {entry.solver.name} | {timing} | {remark} |", flush=True)
    if case.largest is not None:
        true_rss = refitted_rss(problem, sparse.csr_array(truth[None]))
        print(f"| {name} | the true support | | | {verdict(ours[[case.shape[2]]], true_rss)} |")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers.nonconvex", description=__doc__)
    parser.add_argument("--case", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| case | solver | seconds | our lead | objective |\n|---|---|---|---|---|")
    with closing(Runner()) as runner, TemporaryDirectory() as folder:
        for name in arguments.case:
            compare(name, arguments.seed, runner, Path(folder) / name)


if __name__ == "__main__":
    main()
