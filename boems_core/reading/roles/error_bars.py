"""Recognising a column of error bars, such as flux_err, which is neither a target nor an input."""

import re

from boems_core.reading.roles.fields import Fields

_WORD = r"err(?:or)?s?|unc(?:ert(?:ainty)?)?|sig(?:ma)?|std(?:err(?:or)?|dev)?|standard(?:error|deviation)|s[de]|sem|±"
_OF_A_COLUMN = re.compile(rf"(?P<before>.+?)(?:{_WORD})|(?:{_WORD})(?:of|on|in)?(?P<after>.+)")
_BY_ONE_LETTER = re.compile(r"e_.+|d_?(y|mag|flux|rv)", re.I)
_ALONE = re.compile(_WORD)


def error_columns(fields: Fields, names: list[str]) -> dict[str, str]:
    """For each of `names` that is called after another column and could be its error bars, that column."""
    by_letters = {_letters(name): name for name in fields.table.columns}
    found = {}
    for name in names:
        named = _OF_A_COLUMN.fullmatch(_letters(name))
        stems = [named["before"] or named["after"]] if named else []
        if _BY_ONE_LETTER.fullmatch(name):
            stems.append(_letters(name)[1:])
        measured = next((by_letters[stem] for stem in stems if stem in by_letters), None)
        if measured and fields[measured].kind == "number" and _can_be_errors(fields, name):
            found[name] = measured
    return found


def bare_error_column(fields: Fields, names: list[str]) -> dict[str, str]:
    """The same for a plain 'err' or 'sigma' that follows the one measurement among `names`."""
    numeric = [name for name in names if fields[name].kind == "number"]
    if len(numeric) == 2 and _ALONE.fullmatch(_letters(numeric[1])) and _can_be_errors(fields, numeric[1]):
        return {numeric[1]: numeric[0]}
    return {}


def _letters(name: str) -> str:
    """Without a unit, and without the signs between its words."""
    return re.sub(r"[(\[].*|[\s_.-]", "", name.lower())


def _can_be_errors(fields: Fields, name: str) -> bool:
    """A residual is often negative. Error bars have at most a code such as -99."""
    field = fields[name]
    if field.kind != "number" or field.problem:
        return False
    return bool((field.values > 0).mean() > 0.5 and field.values[field.values < 0].nunique() <= 1)
