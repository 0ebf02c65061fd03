"""Every choice of method that changes only time or memory, from one cost model and one budget.

Work is counted in numbers read from cache, of which a thread does about 1e10 a second. No choice
looks at a clock, so results repeat. Each function that is marked as a `choice` can be overruled::

    with forcing(forms_gram=False, memory_budget=0):
        lasso.path(X, y)
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from math import inf
from typing import Any, NamedTuple, Protocol

from fastsparse._kernels.solvers.meter import SPARSE_ENTRY

__all__ = ["SPARSE_ENTRY"]


# The cost model: the work of an entry of a dense X, and of a multiplication in a matrix product.
DENSE_ENTRY, PRODUCT_ENTRY = 3, 0.2
ROUND_WORK = 4e6  # of the Python around each pass over X
WAKING_WORK = 2e6  # below this, waking a thread costs more than it saves
BYTES_PER_WORK = 8 / DENSE_ENTRY  # of a float64 copy of some of X, for the work of reading them

CHOICES: list[str] = []
_forced: ContextVar[dict[str, Callable[[], Any]] | None] = ContextVar("forced", default=None)


class Costs(Protocol):
    """What the choices know of X."""

    shape: tuple[int, int]
    is_streamed: bool

    @property
    def pass_work(self) -> float: ...
    @property
    def has_gram(self) -> bool: ...


def choice[**Facts, Answer](decide: Callable[Facts, Answer]) -> Callable[Facts, Answer]:
    CHOICES.append(name := decide.__name__)

    @wraps(decide)
    def chosen(*facts: Facts.args, **named: Facts.kwargs) -> Answer:
        forced = _forced.get()
        return forced[name]() if forced and name in forced else decide(*facts, **named)

    return chosen


@contextmanager
def forcing(**answers: Any) -> Iterator[set[str]]:
    """Give these answers to the choices of these names, in this thread and its helpers.

    The set that it yields collects the names of those that were asked.
    """
    if unknown := answers.keys() - CHOICES:
        raise TypeError(f"there is no choice named {unknown.pop()!r}")
    asked: set[str] = set()

    def answer(name: str) -> Any:
        asked.add(name)
        return answers[name]

    token = _forced.set((_forced.get() or {}) | {name: partial(answer, name) for name in answers})
    try:
        yield asked
    finally:
        _forced.reset(token)


# Memory


LARGEST_BUDGET, ALLOWANCE = 2.0**31, 3e8
_budget = ContextVar("budget", default=LARGEST_BUDGET)


@choice
def memory_budget() -> float:
    """The bytes that the engine plans on, beside X and the result."""
    return _budget.get()


@contextmanager
def budgeted(x_bytes: float) -> Iterator[None]:
    """Keep in proportion to X, for a call that could otherwise hold many working sets."""
    token = _budget.set(min(3 * x_bytes + ALLOWANCE, LARGEST_BUDGET))
    try:
        yield
    finally:
        _budget.reset(token)


def room_for_sets() -> float:
    return 0.6 * memory_budget()


def vector_bytes(shape: tuple[int, int], is_least_squares: bool) -> float:
    """What a task holds for each of these rows and columns, whatever its working set."""
    return (48 if is_least_squares else 160) * shape[0] + 40 * shape[1]


@choice
def tasks_at_once(X: Costs, columns: float, others: float, share_passes: bool) -> int:
    """Each holds so many columns, and so many other bytes. If they share no pass, only those
    that take little room are held together, to be resumed.
    """
    each = BYTES_PER_WORK * X.pass_work * columns / X.shape[1] + 16 * min(columns, 800) ** 2
    return max(int(room_for_sets() / (1 if share_passes else 4) / (each + others)), 2)


@choice
def alphas_at_once(shape: tuple[int, int], n_tasks: int) -> int:
    """The most that one pass checks. Each holds a residual, and an estimate for every column."""
    n, p = shape
    return min(max(int(memory_budget() / 5 / (n_tasks * (24 * n + 4 * p))), 2), 32)


def capacity(size: int, n: int, p: int) -> int:
    """The columns to make room for when a working set of an n × p matrix outgrows its storage.

    Growing holds the old storage beside the new. A lasso's working set seldom passes 1.3 n, so it
    goes there in one step while the old is still small; past that, growth is modest.
    """
    usual_most, is_small = int(1.3 * n) + 64, 8 * size * n < memory_budget() / 128
    if size > usual_most:
        return min(int(1.3 * size), p)
    wanted = 64 + 4 * size if n >= p else 16 + int(size * (2 if is_small else 1.2))
    return min(usual_most if wanted > 0.6 * usual_most else wanted, p)


# How X is held

CROWDED = 0.2  # the share of non-zeros past which dense arithmetic is the quicker


class Tile(NamedTuple):
    dense_bytes: int
    dense_columns: int
    sparse_entries: int


@choice
def streams(entries: int, is_sparse: bool) -> bool:
    """Whether to stream a memory map. If not, each entry takes a byte, or up to 12 if sparse."""
    return entries > memory_budget() / (256 if is_sparse else 16)


@choice
def tile() -> Tile:
    """It should stay in the page cache while it is worked on, yet be read in runs of many pages."""
    return Tile(1 << 27, 1 << 14, 1 << 22)


@choice
def compresses_dummies(n: int, n_numbers: int, n_categories: int, n_dummies: int) -> bool:
    """Whether a frame's dummies stay sparse beside its numbers, or all go into one new array."""
    are_many = n_dummies > max(SPARSE_ENTRY * n_categories, 24) and n * n_dummies > 1e5
    return are_many or 8 * n * (n_numbers + n_dummies) > memory_budget() / 16


@choice
def densifies(entries: int, shape: tuple[int, int]) -> bool:
    """Whether compressed columns are multiplied as dense ones."""
    size = shape[0] * shape[1]
    return entries > CROWDED * size and size > 120_000


@choice
def quantises(X: Costs) -> bool:
    """Whether screening reads an int8 copy of a dense X. With few rows, padding makes it large."""
    return X.shape[0] >= 12


@choice
def caches_columns(shape: tuple[int, int], entry_bytes: int) -> bool:
    """For folds on an X that is stored by row, where each entry picked is a miss of the caches."""
    n, p = shape
    return p >= 500 and entry_bytes >= 4 and n * p * entry_bytes > 8e6


@choice
def borrows(X: Costs, for_gram: bool) -> bool:
    """Whether BLAS reads X where it lies. A small copy is quicker, as is our own narrow Gram."""
    n, p = X.shape
    return n * p >= 100_000 and (p >= 600 or not for_gram)


# The Gram matrix, or the rows

NARROW, WIDEST_GRAM = 96, 4000  # columns: always worth a whole Gram matrix, and never
SMALL_GRAM = 500  # columns of a working set, whose Gram matrix is always affordable


def gram_is_smaller(X: Costs, p: int) -> bool:
    """Than the p columns that it would stand for."""
    return BYTES_PER_WORK * X.pass_work > 16 * p**2


@choice
def forms_gram(
    X: Costs, n_models: int, n_outputs: int = 1, is_thorough: bool = False, is_needed: bool = False
) -> bool:
    """For least squares: whether one pass for the whole Gram matrix beats screening.

    A thorough path on a tall X takes in most columns anyway. With very many rows the quick scan
    clears few columns, and copies of columns are dear.
    """
    n, p = X.shape
    if is_needed or (is_thorough and 2 * p < n and p <= WIDEST_GRAM and gram_is_smaller(X, p)):
        return True
    if n_outputs > max(p, NARROW):  # it would mostly hold their products with each other
        return False
    is_at_hand = X.is_streamed or X.has_gram
    worthwhile = inf if is_at_hand else (NARROW + 10 * n_models) * (2.5 if n > 20_000 else 1)
    return p <= NARROW or p <= min(n, worthwhile, WIDEST_GRAM)


def is_too_small_to_screen(shape: tuple[int, int], n_models: int, n_outputs: int) -> bool:
    """Whether even a wide X's whole Gram matrix costs less than the Python around the passes."""
    n, p = shape
    work = p * p * (n / 10 + 10) + n_models * n_outputs * p * (2 * min(n, p) + 100)
    return p <= 1000 and n_models >= 16 and work < n_models * ROUND_WORK / 8


@choice
def uses_row_space(X: Costs, n_alphas: int) -> bool:
    """For ridge. Iterating on X itself takes some 30 passes for each alpha, or 100 for one."""
    n, p = X.shape
    entries = X.pass_work / DENSE_ENTRY
    work = PRODUCT_ENTRY * (entries**2 / p / 2 + (10 + n_alphas / 5) * n**3) + 20 * n_alphas * n * n
    has_room = 48 * n * n < room_for_sets() or 6 * n < entries / n
    return p > 1.5 * n and has_room and work < (70 + 30 * n_alphas) * X.pass_work / DENSE_ENTRY


@choice
def grams_held(p: int) -> float:
    """That there is room for, while folds are solved from their sums of products."""
    return memory_budget() / (8 * p * p)


@choice
def prepares_gram(X: Costs) -> bool:
    """Whether a `Design` keeps it for all its fits."""
    n, p = X.shape
    return p <= min(n / 2, 1000)


@choice
def keeps_gram(size: int, worth: float, n_entries: float) -> bool:
    """Whether a working set has a Gram matrix, if one is worth so many entries.

    With its factor and room to grow, it takes some 24 bytes an entry. Two sets are held at once.
    There is always room for one that is no larger than its columns.
    """
    has_room = size**2 <= max(room_for_sets() / 48, min(n_entries, memory_budget() / 8))
    return size <= SMALL_GRAM or (size**2 <= worth and has_room)


def hessian_is_dear(gram_work: float, pass_work: float, n_alphas: int) -> bool:
    """To form again and again, beside iterating without it. Along a path, each lasts longer."""
    return gram_work > (150 if n_alphas < 16 else 500) * pass_work


@choice
def skips_screening(n_coefs: int, n_alphas: int) -> bool:
    """For a likelihood: a long path on few coefficients costs no more with all of them in."""
    return n_coefs <= 128 and n_alphas >= 16


@choice
def shares_rows(X: Costs, n_alphas: int, is_begun: bool) -> bool:
    """For a likelihood: whether tasks go in lockstep, on one dense copy of all of X's columns."""
    n, p = X.shape
    is_dense = X.pass_work >= n * p
    is_tall = n >= 30 * p and p <= 500 and n * (p + 15) > 1e6  # else X stays in the caches anyway
    return is_tall and is_dense and not X.is_streamed and n_alphas >= (1 if is_begun else 16)


def steps_per_hessian(p: int) -> float:
    """In lockstep: the steps that cost as much as a new one."""
    return 0.5 + PRODUCT_ENTRY * p * p / (p + 100)


@choice
def drops_copies(shape: tuple[int, int]) -> bool:
    """Whether to look for sparse columns that are multiples of others."""
    return shape[1] >= 2000


@choice
def reduces_rows(n: int, p: int, n_models: int) -> bool:
    """Whether the refinement works on an R factor, which costs about as much as a few models."""
    return n_models > 3 and p < min(n / 4, 2000)


# Ridge and least squares

# The largest matrices to factorise: whatever it costs, for a path's df; for least squares; and at
# all, since that spectrum takes 5 GB and minutes.
ORDER_FOR_DF, ORDER_FOR_RANK, LARGEST_ORDER = 4000, 8000, 12_000


@choice
def factorises(order: int, largest: int) -> bool:
    """If not, a fit is found by iteration, and knows neither its rank nor its own df."""
    return order <= largest


@choice
def iterations_to_try(X: Costs, cubes: float, share: float) -> int:
    """For this share of the time of a Gram matrix and a factorisation of cubes * order³ steps."""
    entries, order = X.pass_work / DENSE_ENTRY, min(X.shape)
    work = entries**2 / max(X.shape) / 2 + cubes * order**3
    iterations = int(share * work * PRODUCT_ENTRY / (1.6 * X.pass_work))
    return iterations if iterations >= 5 else 0  # fewer are not worth the risk


@choice
def estimates_df(cubes: float, count_entries: Callable[[], float]) -> bool:
    """Whether exact factorisations would take over ten seconds, and far longer than an estimate."""
    return cubes > 1e12 and cubes > 1e5 * count_entries()


# Threads


@choice
def threads_worth(work: float) -> int:
    return 1 if work < WAKING_WORK else int(min(2 * work / WAKING_WORK, 1 << 20))


@choice
def grid_workers(threads: int, n_alphas: int, least_each: int) -> int:
    """The threads that take turns along one grid. With more, steps are too long to extrapolate."""
    return min(threads, n_alphas // least_each, 4)
