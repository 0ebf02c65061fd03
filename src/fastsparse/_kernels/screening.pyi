from fastsparse._arrays import Estimates, Floats, Mask

def find_suspects(
    estimates: Estimates,
    scales: Floats,
    slack: Floats,
    up: Floats,
    down: Floats,
    suspect: Mask,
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
