"""Time fastsparse beside a case's winning peer, the popular defaults and the hardware's limits."""

import json
from dataclasses import asdict, dataclass
from math import inf

from benchmarks.cases import Case
from benchmarks.peers.referee import ACCURACY, Referee, Trial
from benchmarks.peers.roster import ONE_GRAM, ONE_PASS, OURS, PEERS, POPULAR
from benchmarks.peers.runner import Budget
from benchmarks.peers.search import read_winners

LEAST_RUNS = 3
LEAST_SECONDS = 0.5  # quick calls are repeated for this long, to find a quiet moment
WINNER = "winner"


@dataclass(frozen=True)
class Comparison:
    """One case's trials and their errors, by role: WINNER, or else the solver's name."""

    case: Case
    shape: tuple[int, int]
    trials: dict[str, Trial]
    errors: dict[str, float]


def compare(referee: Referee, time_limit: float, *, ours_only: bool) -> Comparison:
    """With `ours_only`, the other times are those that the last full comparison measured."""
    budget = Budget(time_limit, LEAST_RUNS, LEAST_SECONDS)
    if referee.optimum is None:
        referee.run_reference(time_limit)
    ours = referee.run(OURS, None, budget)

    last_times = referee.folder / "last_times.json"
    if not ours_only:
        trials = run_others(referee, budget)
        last_times.write_text(json.dumps({role: asdict(trial) for role, trial in trials.items()}))
    elif last_times.exists():
        trials = {role: Trial(**kept) for role, kept in json.loads(last_times.read_text()).items()}
    else:
        trials = {}
    if ours:
        trials[OURS.name] = ours
    errors = {role: referee.error(trial) for role, trial in trials.items() if trial.objectives}
    # In a close race, an accurate default can beat the stored winner on the day.
    rivals = [peer.name for peer in POPULAR if errors.get(peer.name, inf) <= ACCURACY]
    if WINNER in errors:
        fastest = min([WINNER, *rivals], key=lambda role: trials[role].seconds)
        trials[WINNER], errors[WINNER] = trials[fastest], errors[fastest]
    return Comparison(referee.case, referee.problem.X.shape, trials, errors)


def run_others(referee: Referee, budget: Budget) -> dict[str, Trial]:
    trials = {}
    winner = read_winners().get(referee.case.name)
    if winner is None:
        referee.log("no winning peer is stored: run --search")
    elif winner["peer"]:
        trials[WINNER] = referee.run(PEERS[winner["peer"]], winner["setting"], budget)
    for solver in (*POPULAR, ONE_PASS, ONE_GRAM):
        if solver.accepts(referee.problem):
            trials[solver.name] = referee.run(solver, None, budget)
    return {role: trial for role, trial in trials.items() if trial}
