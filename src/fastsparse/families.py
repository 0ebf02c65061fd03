"""The kinds of response, for the option ``family=``. A name stands for the object's defaults.

A family is also a `str`, its name, so ``fit.family == "binomial"`` holds.

Examples
--------
>>> from fastsparse import families, lasso
>>> fit = lasso.fit([[0], [1], [2]], [1.0, 2.0, 4.0], 0.0, family=families.Gamma())
>>> fit.family, fit.family == "gamma", fit.predict([[3]]).round(6)
(Gamma(), True, array([8.]))
"""

from fastsparse._families.binomial import Binomial
from fastsparse._families.family import Family
from fastsparse._families.gamma import Gamma
from fastsparse._families.gaussian import Gaussian
from fastsparse._families.multigaussian import Multigaussian
from fastsparse._families.multinomial import Multinomial
from fastsparse._families.poisson import Poisson

__all__ = ["Binomial", "Family", "Gamma", "Gaussian", "Multigaussian", "Multinomial", "Poisson"]
