"""Names for the array types that the networks pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Float32 for speed or float64 for checks: a network computes in the type of its weights.
Floats = NDArray[np.floating[Any]]
# Which rows of a table: their positions, or a slice.
Rows = NDArray[np.intp] | slice
