"""The kinds of response, a file for each. `family.py` says what one must supply."""

from fastsparse._families.binomial import Binomial
from fastsparse._families.family import Family
from fastsparse._families.gamma import Gamma
from fastsparse._families.gaussian import Gaussian
from fastsparse._families.multigaussian import Multigaussian
from fastsparse._families.multinomial import Multinomial
from fastsparse._families.poisson import Poisson

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (Gaussian, Binomial, Poisson, Gamma, Multinomial, Multigaussian)
}
