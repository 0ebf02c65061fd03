from fastsparse._arrays import Estimates, Floats, Indices

def scan(
    gram: Floats,
    linear: Floats,
    kept: int,
    supports: Indices,
    counts: Indices,
    sizes: Indices,
    estimates: list[Estimates],
    scales: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None: ...
