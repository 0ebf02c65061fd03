"""Time fastsparse against its peers at equal accuracy, and print a Markdown table.

Install the peers first, with `sh benchmarks/peers/install.sh`. Progress goes to stderr.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing

from benchmarks.cases import CASES, Case, MissingDataError
from benchmarks.peers import table
from benchmarks.peers.compare import compare
from benchmarks.peers.referee import Referee
from benchmarks.peers.runner import Runner
from benchmarks.peers.search import search

TASKS = list(dict.fromkeys(case.task for case in CASES.values()))
NOT_SAME_RUN = "**Not same-run**: only fastsparse was timed now. Do not report these leads."


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--task", nargs="+", action="extend", choices=TASKS, help="default: all")
    parser.add_argument(
        "--case",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="a data set, such as wide, or a whole name, such as fit/wide@10; default: all",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--search", action="store_true", help="only find and store each case's winning peer"
    )
    mode.add_argument(
        "--ours-only", action="store_true", help="reuse the other times of the last full run"
    )
    parser.add_argument(
        "--time-limit", type=float, default=60, metavar="SECONDS", help="for one run; default: 60"
    )
    arguments = parser.parse_args()
    if not 0 < arguments.time_limit < float("inf"):
        parser.error(f"--time-limit must be positive and finite, got {arguments.time_limit}")

    cases = [case for case in CASES.values() if case.task in (arguments.task or TASKS)]
    for name in arguments.case or []:
        if not any(is_named(case, [name]) for case in cases):
            parser.error(f"no case {name!r}: choose from {', '.join(c.name for c in cases)}")
    arguments.cases = [c for c in cases if not arguments.case or is_named(c, arguments.case)]
    return arguments


def is_named(case: Case, names: list[str]) -> bool:
    return case.name in names or case.data_set in names


def referees(cases: list[Case], runner: Runner) -> Iterator[Referee]:
    """One at a time, since each holds its X."""
    for case in cases:
        try:
            yield Referee(case, runner)
        except MissingDataError as error:
            print(f"{case.name}: skipped; {error}", file=sys.stderr)


def main() -> None:
    arguments = parse_arguments()
    by_task = {}
    with closing(Runner()) as runner:
        for referee in referees(arguments.cases, runner):
            if arguments.search:
                search(referee, arguments.time_limit)
            else:
                comparison = compare(referee, arguments.time_limit, ours_only=arguments.ours_only)
                by_task.setdefault(referee.case.task, []).append(comparison)
    if by_task:
        heading = [NOT_SAME_RUN] if arguments.ours_only else []
        tables = [table.format_task(task, rows) for task, rows in by_task.items()]
        print(*heading, *tables, table.LEGEND, sep="\n\n")


if __name__ == "__main__":
    main()
