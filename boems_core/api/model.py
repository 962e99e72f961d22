"""A fitted model, from Python."""

from dataclasses import fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from boems_core.api.display import summary_html
from boems_core.base.arrays import Floats
from boems_core.base.declared import one_of
from boems_core.base.numerals import numeral
from boems_core.explain.components import decompose
from boems_core.explain.input_sentences import inputs_table
from boems_core.explain.intervals import estimates_table
from boems_core.explain.residuals import Residuals
from boems_core.explain.sentences import describe
from boems_core.explain.uncertainty import uncertainty_of
from boems_core.gp import model as core
from boems_core.kernels.printing import kernel_text
from boems_core.reading.coordinates import encode_rows

if TYPE_CHECKING:
    import plotly.graph_objects as go

MODEL_PLOTS = ("fit", "components", "inputs", "checks", "tree")


class Model(core.Model):
    """A Gaussian process with fitted values. `score` and `log_likelihood` are per row.

    >>> from boems_core import LIN, fit_kernel
    >>> model = fit_kernel([0, 1, 2, 3], [1.1, 2.9, 5.1, 6.9], LIN(), transform="none")
    >>> model.kernel, model.predict([4])[0].round().tolist(), list(model.summary())
    ('LIN', [9.0], ['value', 'lower', 'upper', 'unit'])
    >>> list(model.components()), list(model.checks)
    (['offset', 'LIN'], ['passed', 'finding'])
    """

    def _repr_html_(self) -> str:
        table = self.summary().reset_index(names="")
        return summary_html(headline_of(self), [*self.description, *self.notes], [table])

    @property
    def description(self) -> list[str]:
        """In sentences, the largest component first."""
        return describe(self)

    @property
    def inputs(self) -> pd.DataFrame:
        """For each input: its `importance` and `unit`, whether its effect is `clear`, its `delay`, `memory`, `slow`."""
        return inputs_table(self)

    @property
    def notes(self) -> list[str]:
        """How the rows were read, and which were left out."""
        return list(self.dataset.notes)

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each of `parameters`."""
        return {name: (one.lower, one.upper) for name, one in uncertainty_of(self).intervals.items()}

    def predict(self, x_new: Any, noise: bool = True) -> tuple[Floats, Floats]:
        """Returns the mean and the standard deviation at each row of the inputs `x_new`.

        noise: Whether they are of new observations, or else of their expected values.
        """
        x = encode_rows(self.dataset, x_new, self.inputs_read)
        predictive = self.predictive(x, noise=noise)
        return predictive.mean, predictive.std

    def summary(self) -> pd.DataFrame:
        """Returns `value`, `lower`, `upper` and `unit`: of each parameter, and then of each slope and effect."""
        return estimates_table(self)

    def components(self, x: Any = None, std: bool = False) -> pd.DataFrame:
        """Returns a column for the `offset` and for each component, which add up to the fit or to its named transform.

        x: The inputs to give them at. By default, the rows that were fitted.
        std: Whether to give their standard deviations instead.
        """
        at = self.dataset.x[self.rows] if x is None else encode_rows(self.dataset, x)
        parts, tag = decompose(self), self.observations.transform.tag
        columns = {f"offset{tag}": np.full(len(at), 0.0 if std else parts.offset)}
        texts = [
            "the rest" if p.is_rest else kernel_text(p.in_user_units, self.dataset.inputs) for p in parts.components
        ]
        for place, (text, part) in enumerate(zip(texts, parts.components, strict=True)):
            earlier = texts[:place].count(text)
            columns[f"{text}{f'#{earlier + 1}' * bool(earlier)}{tag}"] = part.at(at)[bool(std)]
        return pd.DataFrame(columns, self._index(at))

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each check on the errors: whether it `passed`, and else its `finding`."""
        found = Residuals(self).checks
        columns = {"passed": [not text for text in found.values()], "finding": [text or "" for text in found.values()]}
        return pd.DataFrame(columns, pd.Index(list(found), name="check"))

    @property
    def residuals(self) -> pd.DataFrame:
        """Each row's `actual` value, what the others `predicted`, and the `standardized` error that is checked."""
        columns = {
            "actual": self.dataset.y[self.rows],
            "predicted": self.leave_one_out().mean,
            "standardized": Residuals(self).errors,
        }
        return pd.DataFrame(columns, self._index(self.dataset.x[self.rows]))

    def plot(self, kind: str = "fit") -> "go.Figure":
        """Returns a Plotly figure of this `kind`: "fit", "components", "inputs", "checks" on its errors, or "tree"."""
        from boems_core.api.figures import model_figure  # Plotly is slow to import

        return model_figure(self, one_of("plot", kind, MODEL_PLOTS))

    def _index(self, x: Floats) -> pd.Index:
        each = [pd.Index(column.decode(x[:, dim]), name=column.name) for dim, column in enumerate(self.dataset.inputs)]
        return each[0] if len(each) == 1 else pd.MultiIndex.from_arrays(each)


@lru_cache(maxsize=4)
def public(model: core.Model) -> Model:
    """Returns the fitted `model` with the methods that Python's users get."""
    return Model(**{field.name: getattr(model, field.name) for field in fields(core.Model) if field.init})


def headline_of(model: Model) -> str:
    """Returns the `model`'s kernel and score in one line."""
    return f"{model.kernel}{model.tag}, with a score of {numeral(model.score)}"
