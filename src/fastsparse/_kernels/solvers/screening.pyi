from fastsparse._arrays import Estimates, Floats, Indices

FLOAT32_ROUNDING: float

def find_directions(
    leftovers: Floats,
    allowed: Floats,
    height: int,
    lengths: Floats,
    directions: Floats,
    mixtures: Floats,
    errors: Floats,
) -> int: ...
def bound_kkt_ratios(
    estimates: Estimates,
    mixtures: Floats,
    errors: Floats,
    scales: Floats,
    slack: Floats,
    spreads: Floats,
    up: Floats,
    down: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None: ...
def forecast(
    latest: Estimates,
    earlier: Estimates,
    now: float,
    latest_ahead: float,
    earlier_ahead: float,
    up: Floats,
    down: Floats,
    out: Estimates,
) -> None: ...
def pool(own_ratios: Floats | Estimates, labels: Indices, roots: Floats, ratio: float) -> None: ...
