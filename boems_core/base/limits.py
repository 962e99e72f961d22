"""Sizes past which input is refused at once."""

MAX_FILE_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MIN_ROWS = 8
MIN_ROWS_TO_FIT = 3  # one given kernel
MIN_ROWS_IN_GROUP = 2  # it counts in the sum of the groups even if it is constant, or too short to search
MAX_INPUTS = 50
MAX_CATEGORY_LEVELS = 200
MAX_TABLE_LEVELS = 1_000  # a level costs a series' solvers a column, and a table's nothing
MAX_BASE_KERNELS = 128
MAX_KERNEL_DEPTH = 32
MAX_EXPANDED_TERMS = 1_024
MAX_BUDGET = 5_000
MAX_HORIZON = 100_000
MAX_GROUPS = 10_000
MAX_FORECAST_ROWS = 1_000_000  # over all groups
# Variances of values within these bounds neither overflow nor vanish, with room for a forecast to grow.
MAX_MAGNITUDE = 1e100
MIN_SPREAD = 1e-100
MAX_FORECAST_MAGNITUDE = 1e120
MAX_PATH_POINTS = 10_000  # for totals too
MAX_PATH_VALUES = 20_000_000
MAX_PATH_COLUMNS = 1_000
UNRELATED = 1e6
"""Categories whose standardized coordinates are further apart than this have nothing in common."""
