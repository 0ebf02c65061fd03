"""Find the fastest accurate peer for a case, each peer at its loosest accurate tolerance."""

import json
from collections.abc import Iterator

from benchmarks.peers.locations import WINNERS
from benchmarks.peers.referee import Referee, Trial
from benchmarks.peers.roster import PEERS, Solver
from benchmarks.peers.runner import Budget

EXPONENTS = range(-16, 0)  # the powers of ten that a tolerance may take
CLEARLY_SLOWER = 1.3  # a run is abandoned at this multiple of the best time; noise stays below
COLD_START = 0.05  # seconds added to that, so that a cold first run of a tiny case can finish


def read_winners() -> dict[str, dict]:
    """Each searched case's ``peer`` and ``setting``; the peer is None if none was accurate."""
    return json.loads(WINNERS.read_text()) if WINNERS.exists() else {}


def search(referee: Referee, time_limit: float) -> None:
    """Try every peer on the referee's case, and store the winner."""
    reference = referee.run_reference(time_limit)
    if referee.optimum is None:
        referee.log("no optimum to search against: raise --time-limit, or run --ours-only first")
        return
    trials = [reference] if reference else []

    def fastest_accurate() -> Trial | None:
        # Judged afresh each time, because any run may have lowered the optimum.
        accurate = filter(referee.is_accurate, trials)
        return min(accurate, key=lambda trial: trial.seconds, default=None)

    for peer in PEERS.values():
        if peer.accepts(referee.problem):
            best = fastest_accurate()
            limit = CLEARLY_SLOWER * best.seconds + COLD_START if best else time_limit
            trials += walk_tolerances(referee, peer, Budget(min(limit, time_limit)))
    store_winner(referee, fastest_accurate())


def walk_tolerances(referee: Referee, peer: Solver, budget: Budget) -> Iterator[Trial]:
    """Tighten while too inaccurate and loosen otherwise, until a step would lead back."""
    if peer.first_exponent is None:
        if trial := referee.run(peer, None, budget):
            yield trial
        return
    exponent, tried = peer.first_exponent, set()
    while exponent in EXPONENTS and exponent not in tried:
        tried.add(exponent)
        trial = referee.run(peer, float(f"1e{exponent}"), budget)
        if trial:
            yield trial
        elif exponent > peer.first_exponent:
            return  # too slow even when loosened
        exponent += -1 if trial and not referee.is_accurate(trial) else 1


def store_winner(referee: Referee, winner: Trial | None) -> None:
    entry = {"peer": None, "setting": None}
    if winner:
        entry = {"peer": winner.solver, "setting": winner.setting}
        referee.log(f"WINNER {winner.solver}, {winner.seconds:.3g} s, support {winner.support}")
    winners = read_winners() | {referee.case.name: entry}
    lines = [f"  {json.dumps(name)}: {json.dumps(winners[name])}" for name in sorted(winners)]
    WINNERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
