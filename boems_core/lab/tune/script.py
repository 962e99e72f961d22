"""A tuning run's best model as a script that runs as it is, and prints the errors that the run reports."""

import numpy as np
import pandas as pd

from boems_core.base.wording import without_flags
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.lab.tune.regressors import model_code
from boems_core.lab.tune.result import TuningResult
from boems_core.reading.options import ReadOptions

MOST_CELLS_WRITTEN_OUT = 60_000
CROSS_VALIDATED, UNSEEN = "Cross-validated error", "Error on unseen rows"
_DIGITS = 5

_SCRIPT = '''\
{imports}

{model_note}model = {model}

{data_notes}
{rows}


def encoded(rows):
    """A column for each number, and one of 0 and 1 for each value of a text."""
    return np.column_stack([
{columns}
    ]).astype(float)


x, y = encoded(rows), rows[{target!r}].to_numpy(float)

# {split_note}
order = {order}
*blocks, unseen = np.split(order, {edges})
folds = [{folds}]


def error(fit, test):
    """The mean squared error."""
    return np.mean((model.fit(x[fit], y[fit]).predict(x[test]) - y[test]) ** 2)


def show(name, value):
    print(f"{{name}}:", np.format_float_positional(value, {digits}, fractional=False, trim="-"))


show("{cross_validated}", np.mean([error(fit, test) for fit, test in folds]))
'''


def error_text(loss: float) -> str:
    """Character for character as the script prints it."""
    return np.format_float_positional(loss, _DIGITS, fractional=False, trim="-")


def rows_of(dataset: Dataset) -> pd.DataFrame:
    """The inputs and then the target. A time is the number that the model sees."""
    inputs = zip(dataset.inputs, dataset.x.T, strict=True)
    columns = {column.name: column.decode(x) if column.levels else x for column, x in inputs}
    return pd.DataFrame(columns | {_target_name(dataset): dataset.y})


def can_hold_rows(dataset: Dataset) -> bool:
    return dataset.x.size + len(dataset) <= MOST_CELLS_WRITTEN_OUT


def script(result: TuningResult, run_file: str | None = None) -> str:
    """It holds the rows themselves, unless it is given the run file to read them from."""
    dataset, settings = result.log.dataset, result.log.settings
    split, regressor = settings.split(dataset), settings.regressor
    imports, model = model_code(regressor, result.best.parameters, settings.log_target)
    imports |= {"from boems_core import load_tuning_rows"} if run_file else set()
    used = sum(map(len, split.final))
    if dataset.is_series:
        order = f"np.arange({len(dataset) - used}, len(rows))"
        split_note = "The rows are in order of time, and each block is predicted from those before it."
        folds = "(np.concatenate(blocks[:i]), blocks[i]) for i in range(1, len(blocks))"
    else:
        order = f"np.random.default_rng({settings.seed}).permutation(len(rows))" + f"[:{used}]" * (used < len(dataset))
        split_note = "The rows are shuffled, and each block is predicted from the others."
        folds = "(np.concatenate(blocks[:i] + blocks[i + 1 :]), blocks[i]) for i in range(len(blocks))"
    text = _SCRIPT.format(
        imports="\n".join(["import numpy as np", *["import pandas as pd"] * (not run_file), *sorted(imports)]),
        model_note="# The parameters are for a standardized target, so keep the scaler.\n" * regressor.scales_target,
        model=model,
        data_notes="\n".join(map(_comment, _notes_on(dataset))),
        rows=f"rows = load_tuning_rows({run_file!r})" if run_file else _written_out(rows_of(dataset)),
        columns="\n".join(f"        {_encoding(column)}," for column in dataset.inputs),
        target=_target_name(dataset),
        split_note=split_note,
        order=order,
        edges=list(split.edges),
        folds=folds,
        digits=_DIGITS,
        cross_validated=CROSS_VALIDATED,
    )
    return text + f'show("{UNSEEN}", error(np.concatenate(blocks), unseen))\n' * bool(len(split.final[1]))


def _target_name(dataset: Dataset) -> str:
    return dataset.target + " (target)" * any(column.name == dataset.target for column in dataset.inputs)


def _notes_on(dataset: Dataset) -> list[str]:
    counted = {"years": "in years", "days": "in days since 1970"}
    times = [f"'{c.name}' is {counted[c.unit]}." for c in dataset.inputs if c.kind == "time" and c.unit]
    notes = [without_flags(note, ReadOptions) for note in dataset.notes]
    return [f"The {len(dataset):,} rows of '{dataset.name}', as they were read.", *notes, *times]


def _comment(text: str) -> str:
    """Users' names are in it, and a line break among them would begin a line of code."""
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def _encoding(column: Column) -> str:
    values = f"rows[{column.name!r}]"
    return f"*({values} == value for value in {list(map(str, column.levels))!r})" if column.levels else values


def _written_out(rows: pd.DataFrame) -> str:
    def cell(value: object) -> str:
        return repr(value).removesuffix(".0") if isinstance(value, float) and abs(value) < 2**53 else repr(value)

    lines = (f"    {name!r}: [{', '.join(map(cell, rows[name].tolist()))}]," for name in rows)
    return "\n".join(["rows = pd.DataFrame({", *lines, "})"])
