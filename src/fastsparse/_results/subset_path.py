"""The best subsets of consecutive sizes."""

from dataclasses import dataclass, field, replace
from typing import SupportsIndex

import numpy as np

from fastsparse._arrays import Indices
from fastsparse._results.fit import Fit
from fastsparse._results.path import Path
from fastsparse._results.plots.curves import Scale
from fastsparse._results.schema import saved_as


@saved_as("subset_path")
@dataclass(frozen=True, eq=False, repr=False)
class SubsetPath(Path):
    """A `Path` along `sizes`. Its `alphas` are NaN."""

    _first_size: int = field(kw_only=True)

    @property
    def sizes(self) -> Indices:
        """The columns that each model may use. `df` is less where no more of them would help."""
        return self._first_size + np.arange(len(self))

    def __getitem__(self, index: SupportsIndex) -> Fit:
        fit = super().__getitem__(index)
        params = {"k": int(self.sizes[index]), **self.params}
        return replace(fit, _model=replace(self._model, params=params))

    def _scale(self) -> Scale:
        return Scale("size", self.sizes, super().sizes, logarithmic=False)
