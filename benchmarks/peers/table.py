"""Lay out comparisons as a Markdown table."""

from statistics import geometric_mean

from benchmarks.peers.compare import WINNER, Comparison
from benchmarks.peers.referee import ACCURACY
from benchmarks.peers.roster import ONE_GRAM, ONE_PASS, OURS, POPULAR

MISSING = "-"
LEGEND = (
    "Times are seconds. In brackets: the worst relative excess over the optimal objective, "
    f"in bold if above {ACCURACY:g}. † Left out of the mean."
)


def format_task(task: str, comparisons: list[Comparison]) -> str:
    """A row for each case, then the geometric mean of the leads."""
    rows = [cells(comparison) for comparison in comparisons]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"### {task}\n\n{table}\n\n{summary(comparisons)}"


def summary(comparisons: list[Comparison]) -> str:
    counted = [lead(comparison) for comparison in comparisons if comparison.case.in_mean]
    leads = [value for value in counted if value]
    if not leads:
        return "No lead to average."
    return (
        f"Geometric mean lead: **{geometric_mean(leads):.2f}x**, least {min(leads):.2f}x, "
        f"over {len(leads)} of {len(counted)} cases."
    )


def lead(comparison: Comparison) -> float | None:
    """The winning peer's time over ours, provided that ours is accurate."""
    winner, ours = comparison.trials.get(WINNER), comparison.trials.get(OURS.name)
    if winner and ours and comparison.errors[OURS.name] <= ACCURACY:
        return winner.seconds / ours.seconds
    return None


def cells(comparison: Comparison) -> dict[str, str]:
    case, trials, ratio = comparison.case, comparison.trials, lead(comparison)
    solved = trials.get(OURS.name) or trials.get(WINNER)
    return {
        "case": case.name + ("" if case.in_mean else " †"),
        "n x p": "{:,} x {:,}".format(*comparison.shape),
        "last support": f"{solved.support:,}" if solved else MISSING,
        OURS.name: timing(comparison, OURS.name),
        "fastest accurate peer": winner_timing(comparison),
        "lead": f"{ratio:.2f}x" if ratio else MISSING,
        **{f"{peer.name} default": timing(comparison, peer.name) for peer in POPULAR},
        **{limit.name: timing(comparison, limit.name) for limit in (ONE_PASS, ONE_GRAM)},
    }


def winner_timing(comparison: Comparison) -> str:
    if not (winner := comparison.trials.get(WINNER)):
        return MISSING
    setting = "" if winner.setting is None else f" at {winner.setting:.0e}"
    return f"{winner.solver}{setting}: {timing(comparison, WINNER)}"


def timing(comparison: Comparison, role: str) -> str:
    if role not in comparison.trials:
        return MISSING
    seconds = f"{comparison.trials[role].seconds:.3g}"
    if (error := comparison.errors.get(role)) is None:
        return seconds
    return f"{seconds} (**{error:.1e}**)" if error > ACCURACY else f"{seconds} ({error:.0e})"
