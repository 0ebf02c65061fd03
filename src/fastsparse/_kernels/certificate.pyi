from fastsparse._arrays import Floats
from fastsparse._kernels.families import Family
from fastsparse._kernels.penalties import Penalty

def duality_gap(
    family: Family, penalty: Penalty, coef: Floats, point: Floats, products: Floats
) -> float: ...
def relative_gaps(excesses: Floats, objectives: Floats) -> list[float]: ...
