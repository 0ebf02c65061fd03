"""Where the comparison keeps its files."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
REPOSITORY = PACKAGE.parents[1]
WINNERS = PACKAGE / "winners.json"
ENVIRONMENTS = PACKAGE.parent / ".envs"
CACHE = PACKAGE.parent / ".cache"  # delete a case's folder here after changing its definition
