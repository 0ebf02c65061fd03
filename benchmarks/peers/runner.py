"""Run solvers in worker processes, under limits on time and memory.

A worker reads one JSON request a line. It answers each with two lines: ``{}`` once the problem is
loaded and the solver warm, then ``{"seconds": ...}``, or ``{}`` if it ran out of time.
"""

import json
import os
import resource
import select
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.peers.locations import REPOSITORY
from benchmarks.peers.roster import Solver

MEMORY_LIMIT = 12 * 2**30  # bytes of address space for each worker
START_LIMIT = 120.0  # seconds for imports, loading and JIT compilation
REPLY_GRACE = 1.0  # seconds beyond the limit, for writing the answer or stopping politely
BLAS_OVERRIDES = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"  # they would pin slower kernels


class SolverError(RuntimeError):
    """A solver is missing or has crashed."""


@dataclass(frozen=True)
class Budget:
    """How long one run may take, and how much repetition its best time is taken from."""

    time_limit: float
    least_runs: int = 1
    least_seconds: float = 0.2


class Runner:
    """Keeps each worker alive between requests, because some take many seconds to warm up."""

    def __init__(self) -> None:
        self._workers: dict[tuple[str, ...], subprocess.Popen] = {}

    def time(
        self, solver: Solver, setting: float | None, folder: Path, coefs_file: Path, budget: Budget
    ) -> float | None:
        """The best time on the problem in `folder`, or None if it is over the limit."""
        request = {
            "call": solver.call,
            "setting": setting,
            "folder": str(folder),
            "coefs_file": str(coefs_file),
            **asdict(budget),
        }
        if solver.worker not in self._workers:
            self._workers[solver.worker] = _start(solver)
        self._workers[solver.worker].stdin.write(json.dumps(request).encode() + b"\n")
        if self._read_reply(solver, START_LIMIT) is None:
            raise SolverError(f"{solver.name} did not start within {START_LIMIT:g} s")
        patience = budget.time_limit * budget.least_runs + budget.least_seconds + REPLY_GRACE
        return (self._read_reply(solver, patience) or {}).get("seconds")

    def close(self) -> None:
        for command in list(self._workers):
            self._stop(command)

    def _read_reply(self, solver: Solver, patience: float) -> dict | None:
        replies = self._workers[solver.worker].stdout
        if not select.select([replies], [], [], patience)[0]:
            self._stop(solver.worker)
            return None
        if not (line := replies.readline()):
            self._stop(solver.worker)
            raise SolverError(f"{solver.name} crashed")
        return json.loads(line)

    def _stop(self, command: tuple[str, ...]) -> None:
        with self._workers.pop(command) as worker:
            worker.kill()


def _start(solver: Solver) -> subprocess.Popen:
    if not Path(solver.worker[0]).exists():
        raise SolverError(f"{solver.name} is not installed: run sh benchmarks/peers/install.sh")
    return subprocess.Popen(
        solver.worker,
        bufsize=0,  # a buffer would hide a waiting reply from select
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=REPOSITORY,
        env={name: value for name, value in os.environ.items() if name not in BLAS_OVERRIDES},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT)),
    )
