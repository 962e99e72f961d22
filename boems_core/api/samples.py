"""The samples, from Python."""

import pandas as pd

from boems_core.reading import samples


def load_sample(name: str) -> tuple[pd.Series | pd.DataFrame, pd.Series]:
    """The inputs and the target of a sample, as `sample:NAME` reads them. One input is a Series.

    >>> from boems_core import load_sample
    >>> x, y = load_sample("airline")
    >>> len(x), x[0].year, int(y[0]), load_sample("concrete")[0].shape
    (144, 1949, 112, (1030, 8))
    """
    data = samples.load_sample(str(name).removeprefix(samples.SAMPLE_PREFIX))
    x = pd.DataFrame({column.name: column.decode(data.x[:, dim]) for dim, column in enumerate(data.inputs)})
    return x.iloc[:, 0] if len(data.inputs) == 1 else x, pd.Series(data.y, name=data.target, copy=True)
