"""Holidays, from the holidays package, and which of them a series keeps. Days are counted from 1970."""

import difflib
import math
import re
import statistics
import warnings
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc, logsumexp

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import InputError
from boems_core.data.day_levels import TAILS, DayLevels, weekday
from boems_core.data.month_grid import Weekend

NO_HOLIDAYS = "none"
_PUBLIC = "public"
_NO_DAYS_OFF = ("school", "workday")  # of the package's categories
_BETWEEN_NAMES = "; "  # of two holidays on one day
_EPOCH = date(1970, 1, 1).toordinal()
_MOVED = re.compile(r"\s*\((observed|estimated|in lieu)[^)]*\)")
# The countries that a series' odd days are tried against. Where several fit alike, the first is offered.
_OFFERED = (
    "US GB DE FR CA AU IT ES NL BR MX JP IN KR CN PL SE CH AT BE NO DK FI IE PT CZ HU RO GR TR RU UA IL ZA NZ SG ID "
    "PH TH MY VN AR CL CO PE SA AE EG NG KE"
)
_FEWEST_HITS = 4
_BY_CHANCE = 1e-5
_YEARS_TO_GUESS_FROM = 4  # each costs time for each country
_RIVALS = 4  # countries whose regions are weighed too
_CLEAR_LEAD = math.log(20)
# The prior chance that a series keeps a holiday: of its own region, and of another region or of some trade.
_KEEPS_OWN, _KEEPS_OTHER = 0.9, 0.01


class Local(NamedTuple):
    """A holiday that is not public in the whole of a region, with where the package lists it."""

    name: str
    region: str
    category: str
    is_day_off: bool = True
    """Whether it acts as the public ones do, which Valentine's Day does not."""


class Holidays(NamedTuple):
    """Those that a series keeps: the public ones of `region`, and the `local` ones."""

    region: str
    local: tuple[Local, ...] = ()

    def around(self, days: Indices) -> list[tuple[int, str, bool]]:
        """(day, name, whether it is a day off) in the years of these days, and within a month of them."""
        years = _years(np.concatenate([days - 31, days + 31]))
        found = [(day, name, True) for day, name in _listed(self.region, years)]
        taken = {day for day, *_ in found}
        for one in self.local:
            own = {day for day, name in _listed(one.region, years, one.category) if name == one.name} - taken
            found += [(day, one.name, one.is_day_off) for day in sorted(own)]
            taken |= own
        return found

    def unknown_years(self, days: Indices) -> list[int]:
        """Those of these days for which the package lacks some holidays, or all."""
        if _listing(self.region, years := tuple(_years(days)), _PUBLIC).is_whole:
            return []
        return [year for year in years if not _listing(self.region, (year,), _PUBLIC).is_whole]


def checked_region(given: object) -> str:
    """A country, or a country and a region, in its one spelling: US, AU-VIC. Or NO_HOLIDAYS."""
    from holidays import EntityLoader, country_holidays

    if not isinstance(given, str):
        raise InputError('holidays takes a country, such as "US". Give a table of your own dates as events.')
    if given.strip().lower() == NO_HOLIDAYS:
        return NO_HOLIDAYS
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


def weekend_in(region: str, day: int) -> Weekend:
    """The official one, in the week up to this day."""
    package = _package(region)
    with warnings.catch_warnings(action="ignore"):
        days = [one for one in range(day - 6, day + 1) if package.is_weekend(date.fromordinal(one + _EPOCH))]
    return tuple(sorted(map(weekday, days)))


def _package(region: str, **options: Any) -> Any:
    from holidays import country_holidays

    country, _, subdivision = region.partition("-")
    return country_holidays(country, subdivision or None, language="en_US", **options)


class _Listing(NamedTuple):
    holidays: tuple[tuple[int, str], ...]
    is_whole: bool


@lru_cache(maxsize=4_096)
def _listing(region: str, years: tuple[int, ...], category: str) -> _Listing:
    """A day off in place of a holiday has that holiday's name."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        found = _package(region, years=years, categories=(category,))
    named = ((day, _plain(name)) for day, names in sorted(found.items()) for name in names.split(_BETWEEN_NAMES))
    is_known = all(found.start_year <= year <= found.end_year for year in years)
    is_whole = is_known and not any("Holidays" in str(one.message) for one in caught)
    return _Listing(tuple((day.toordinal() - _EPOCH, name) for day, name in named if name != "Sunday"), is_whole)


@lru_cache(maxsize=4_096)
def _plain(name: str) -> str:
    return _MOVED.sub("", name)


def _years(days: Indices) -> list[int]:
    years = np.unique(days.astype("datetime64[D]").astype("datetime64[Y]")).astype(int) + 1970
    return [year for year in years.tolist() if 0 < year < 9999]


def _listed(region: str, years: Iterable[int], category: str = _PUBLIC) -> tuple[tuple[int, str], ...]:
    return _listing(region, tuple(years), category).holidays


def _by_name(holidays: Iterable[tuple[int, str]]) -> dict[str, frozenset[int]]:
    found: dict[str, set[int]] = {}
    for day, name in holidays:
        found.setdefault(name, set()).add(day)
    return {name: frozenset(days) for name, days in found.items()}


class _Judge:
    """Weighs a holiday by the oddness of its days: as one effect like those of `region`'s, against none at all."""

    def __init__(self, region: str, levels: DayLevels, weekend: Weekend) -> None:
        self._levels, self._is_off = levels, np.isin(np.arange(7), weekend)
        self.years = _years(np.append(levels.days, levels.days[-1] + 365))
        self.public = _by_name(_listed(region, self.years))
        sizes = [_median(odd) for days in self.public.values() if len(odd := self._oddness(days)[0])] or [0.0]
        self._usual = float(np.mean(sizes))
        self._variance = max(float(np.var(sizes)), self._usual**2 / 4, 1.0)

    def _oddness(self, days: Iterable[int]) -> tuple[Floats, Floats]:
        """On working days, and on weekends."""
        every = np.array(sorted(days), dtype=int)
        is_off = self._is_off[weekday(every)]
        return self._levels.oddness_at(every[~is_off]), self._levels.oddness_at(every[is_off])

    def evidence(self, days: Iterable[int]) -> float:
        """The log of the Bayes factor, by Laplace's method with Student's t for a day. 0 for days without rows."""
        working, off = (self._of_one_effect(odd) if len(odd) else 0.0 for odd in self._oddness(days))
        return working + float(_if_kept(np.array(off), 0.5))  # on a weekend, a day off may well change nothing

    def _of_one_effect(self, odd: Floats) -> float:
        sizes, variance = np.append(odd, [_median(odd), 0.0]), self._variance + 1 / len(odd)
        fits = -(TAILS + 1) / 2 * np.log1p((odd - sizes[:, None]) ** 2 / TAILS).sum(axis=1)
        priors = np.logaddexp(*(-((sizes - centre) ** 2) / (2 * variance) for centre in (0.0, self._usual)))
        return float(np.max(fits + priors) - fits[-1] - math.log(2 * math.sqrt(len(odd) * variance)))

    def is_seen(self, days: Iterable[int]) -> bool:
        return bool(len(self._oddness(days)[0]))

    def is_day_off(self, days: Iterable[int]) -> bool:
        odd = self._oddness(days)[0]
        return not len(odd) or bool(abs(np.median(odd) - self._usual) <= abs(np.median(odd)))

    @property
    def public_evidence(self) -> float:
        return float(_if_kept(np.array([self.evidence(days) for days in set(self.public.values())]), _KEEPS_OWN).sum())


def _median(few: Floats) -> float:
    """NumPy's is many times slower on so few, and a guess at the country needs thousands."""
    return statistics.median(few.tolist())


def _if_kept(evidence: Floats, chance: Floats | float) -> Floats:
    """The log evidence for holidays that are kept only with this chance."""
    return np.logaddexp(evidence + np.log(chance), np.log1p(-np.asarray(chance)))


def kept_holidays(region: str, levels: DayLevels, weekend: Weekend) -> tuple[Holidays, float]:
    """The region's public holidays with the local ones that the rows more likely keep than not, and the log evidence.

    The series is taken to lie in one of the subdivisions, all alike at first. So those of its holidays that the rows
    have seen speak for those that they have not.
    """
    judge, package = _Judge(region, levels, weekend), _package(region)
    parts = [region] if "-" in region else [f"{region}-{part}" for part in package.subdivisions] or [region]
    others = [one for one in package.supported_categories if one not in (_PUBLIC, *_NO_DAYS_OFF)]
    taken = frozenset().union(*judge.public.values())
    offered: dict[frozenset[int], list[Local]] = {}
    for part, category in [*((part, _PUBLIC) for part in parts), *((region, other) for other in others)]:
        for name, days in _by_name(_listed(part, judge.years, category)).items():
            # A region may put a public holiday's name to quite another day, which would then share its column.
            if days - taken and all(min(abs(day - one) for one in judge.public.get(name, days)) < 7 for day in days):
                offered.setdefault(days - taken, []).append(Local(name, part, category))
    if not offered:
        return Holidays(region), judge.public_evidence
    evidence = np.array([judge.evidence(days) for days in offered])
    owners = [{one.region for one in sources if one.category == _PUBLIC} for sources in offered.values()]
    chances = np.where([[part in own for own in owners] for part in parts], _KEEPS_OWN, _KEEPS_OTHER)
    each = _if_kept(evidence, chances)
    by_part = each.sum(axis=1) - logsumexp(each.sum(axis=1))
    # Each holiday's chance by all the others' evidence, without its own.
    without = by_part[:, None] - each
    priors = (np.exp(without - logsumexp(without, axis=0)) * chances).sum(axis=0)
    odds, weights, kept = np.log(priors / (1 - priors)), dict(zip(parts, by_part, strict=True)), []
    total = judge.public_evidence
    # Regions differ a little in their days, and no day may count as evidence twice.
    for _, prior, (days, sources) in sorted(zip(evidence + odds, odds, offered.items(), strict=True), key=_strongest):
        if (rest := days - taken) and (gain := (own := judge.evidence(rest)) + prior) > 0:
            source = max(sources, key=lambda one: weights.get(one.region, -math.inf))
            kept.append(source._replace(is_day_off=judge.is_day_off(rest)))
            taken, total = taken | rest, total + min(gain, own)
    return Holidays(region, tuple(kept)), total


def _strongest(entry: tuple[float, Any, Any]) -> float:
    return -entry[0]


def evident_country(levels: DayLevels, weekend: Weekend) -> str | None:
    """The country on most of whose holidays the series is odd, far beyond chance, if there is one."""
    recent = slice(-365 * _YEARS_TO_GUESS_FROM, None)
    levels = DayLevels(levels.days[recent], levels.levels[recent])
    if np.sum(np.abs(levels.oddness) > TAILS) < _FEWEST_HITS:
        return None
    judges = {country: _Judge(country, levels, weekend) for country in _OFFERED.split()}
    public = {country: judge.public_evidence for country, judge in judges.items()}
    rivals = [country for country in sorted(public, key=lambda one: -public[one])[:_RIVALS] if public[country] > 0]
    found = sorted((kept_holidays(country, levels, weekend) for country in rivals), key=lambda pair: -pair[1])
    if not found or found[0][1] < -math.log(_BY_CHANCE):
        return None
    (best, evidence), judge = found[0], judges[found[0][0].region]
    # Within the first year, a neighbour's holidays would pass unrefuted into the forecast.
    if len(levels.days) < 365 and found[1:] and evidence - found[1][1] < _CLEAR_LEAD:
        return None
    kept = set(_by_name((day, name) for day, name, _ in best.around(levels.days)).values())
    hits = [judge.evidence(days) > 1 for days in kept if judge.is_seen(days)]
    return best.region if sum(hits) >= max(_FEWEST_HITS, len(hits) / 2) else None


def likely_country(odd_days: Iterable[int], days: Indices) -> tuple[str, int] | None:
    """The country whose holidays hold far more of the odd days than chance would, and how many they hold."""
    odd, days = np.unique(list(odd_days)), np.unique(days)
    if len(odd) < _FEWEST_HITS:
        return None
    best, lowest = None, _BY_CHANCE
    for country in _OFFERED.split():
        off = [day for day, _ in _listed(country, _years(days))]
        hits = int(np.isin(odd, off).sum())
        if hits >= _FEWEST_HITS and (chance := bdtrc(hits - 1, len(odd), np.isin(days, off).mean())) < lowest:
            best, lowest = (country, hits), chance
    return best
