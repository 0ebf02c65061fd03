from fastsparse._arrays import Estimates, Floats, Indices

def scan(
    gram: Floats,
    linear: Floats,
    kept: int,
    supports: Indices,
    counts: Indices,
    sizes: Indices,
    estimates: Estimates,
    lanes: Indices,
    scales: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None: ...
