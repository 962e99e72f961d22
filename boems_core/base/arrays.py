"""Names for the array types used throughout. A field of any of them can be stored in a run file."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from boems_core.base.stored import StoredAs

Floats = Annotated[NDArray[np.float64], StoredAs("floats")]
Indices = Annotated[NDArray[np.intp], StoredAs("indices")]
Mask = Annotated[NDArray[np.bool_], StoredAs("mask")]
