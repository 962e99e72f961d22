"""Public holidays, from the holidays package. Days are counted from 1970."""

import difflib
import re
import warnings
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

import numpy as np
from scipy.special import bdtrc

from boems_core.base.arrays import Indices
from boems_core.base.errors import InputError

_EPOCH = date(1970, 1, 1).toordinal()
_MOVED = re.compile(r"\s*\((observed|estimated|in lieu)[^)]*\)")
# The countries that a series' odd days are tried against. Where several fit alike, the first is offered.
_OFFERED = (
    "US GB DE FR CA AU IT ES NL BR MX JP IN KR CN PL SE CH AT BE NO DK FI IE PT CZ HU RO GR TR RU UA IL ZA NZ SG ID "
    "PH TH MY VN AR CL CO PE SA AE EG NG KE"
)
_FEWEST_HITS = 4
_BY_CHANCE = 1e-5


def checked_region(given: object) -> str:
    """A country, or a country and a region, in its one spelling: US, AU-VIC."""
    from holidays import EntityLoader, country_holidays

    if not isinstance(given, str):
        raise InputError('holidays takes a country, such as "US". Give a table of your own dates as events.')
    code, _, region = given.strip().replace("_", "-").partition("-")
    known = {name.upper(): name for name in EntityLoader.get_country_codes()}
    try:
        country = country_holidays(known.get(code.upper(), code.title().replace(" ", "")))
    except NotImplementedError:
        raise InputError(
            f"There are no holidays for '{given}'. Give a country's code, such as US, DE or GB, or a country and "
            "a region, such as AU-VIC."
        ) from None
    if not region:
        return country.country
    regions = {name.upper(): name for name in country.subdivisions}
    regions |= {alias.upper(): name for alias, name in country.subdivisions_aliases.items()}
    if region.upper() not in regions:
        close = difflib.get_close_matches(region.upper(), regions, n=1)
        cure = f"Choose from {', '.join(country.subdivisions)}" if regions else f"Give {country.country} alone"
        hint = f" Did you mean {country.country}-{regions[close[0]]}?" if close else ""
        raise InputError(f"{country.country} has no region '{region}'.{hint} {cure}.")
    return f"{country.country}-{regions[region.upper()]}"


def holidays_around(region: str, days: Indices) -> list[tuple[int, str]]:
    """(day, name) in the years of these days. A day off in place of a holiday has that holiday's name."""
    years = np.unique(np.concatenate([days - 31, days + 31]).astype("datetime64[D]").astype("datetime64[Y]"))
    return [holiday for year in years.astype(int) + 1970 if 0 < year < 9999 for holiday in _of_year(region, int(year))]


@lru_cache(maxsize=4096)
def _of_year(region: str, year: int) -> tuple[tuple[int, str], ...]:
    from holidays import country_holidays

    country, _, subdivision = region.partition("-")
    with warnings.catch_warnings(action="ignore"):  # that some of a country's holidays aren't known for this year
        found = country_holidays(country, subdivision or None, years=year, language="en_US")
    named = ((day, _MOVED.sub("", name)) for day in sorted(found) for name in found.get_list(day))
    return tuple((day.toordinal() - _EPOCH, name) for day, name in named if name != "Sunday")


def likely_country(odd_days: Iterable[int], days: Indices) -> tuple[str, int] | None:
    """The country whose holidays hold far more of the odd days than chance would, and how many they hold."""
    odd, days = np.unique(list(odd_days)), np.unique(days)
    if len(odd) < _FEWEST_HITS:
        return None
    best, lowest = None, _BY_CHANCE
    for country in _OFFERED.split():
        off = [day for day, _ in holidays_around(country, days)]
        hits = int(np.isin(odd, off).sum())
        if hits >= _FEWEST_HITS and (chance := bdtrc(hits - 1, len(odd), np.isin(days, off).mean())) < lowest:
            best, lowest = (country, hits), chance
    return best
