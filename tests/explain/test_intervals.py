import json
import re
from dataclasses import replace

import numpy as np
import pytest
from examples import series, table
from scipy import stats

from boems_core import fit_kernel
from boems_core.api.model import public
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.explain import contrasts
from boems_core.explain.components import decompose
from boems_core.explain.intervals import estimates_table, spoken_estimates
from boems_core.explain.quantities import share_of_variance, with_doubt
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe
from boems_core.explain.summary import summary
from boems_core.explain.warnings import warnings_of
from boems_core.gp.surface import Interval, Surface
from boems_core.search.result import SearchResult, fit_model
from boems_core.search.settings import SearchSettings

DAYS = np.arange(140.0)
NOISE = np.random.default_rng(0).normal(size=140)
WEEK, LATER = 5 * np.sin(2 * np.pi * DAYS / 7), DAYS >= 80


def daily(y):
    return Dataset(19_723 + DAYS[:, None], y, (Column("date", "time", unit="days"),), "sales", time_input=0)


def fitted(data, kernel, transform="none"):
    return fit_model(data, kernel, SearchSettings(transform=transform))


def test_a_slope_and_the_noise_have_the_intervals_of_least_squares():
    y = 3 + 0.05 * DAYS + 2 * NOISE
    found, line = fit_kernel(DAYS, y, "LIN + C", transform="none").summary(), stats.linregress(DAYS, y)
    assert list(found) == ["value", "lower", "upper", "unit"]
    slope = stats.t(138, line.slope, line.stderr).interval(0.95)
    assert found.loc["trend.slope", ["lower", "upper"]].tolist() == pytest.approx(slope, abs=0.3 * line.stderr)
    squares = np.sum((y - line.intercept - line.slope * DAYS) ** 2)
    noise = squares / stats.chi2(138).ppf([0.975, 0.025])
    assert found.loc["noise.variance", ["lower", "upper"]].tolist() == pytest.approx(noise, rel=0.05)


def test_a_period_has_the_interval_that_theory_gives_a_sine():
    model = fitted(daily(2 * np.sin(2 * np.pi * DAYS / 17.3) + NOISE), "PER").best
    value, lower, upper, unit = estimates_table(model).loc["PER.period"]
    bound = 17.3**2 / (2 * np.pi) * np.sqrt(24 / (2**2 * 140**3))  # Cramér and Rao's
    assert lower < 17.3 < upper and unit == "days" and (upper - lower) / 3.92 == pytest.approx(bound, rel=0.3)
    assert describe(model)[0].startswith(f"A cycle of {value:.2f} ± {(upper - lower) / 2:.2f} days")


def test_intervals_follow_the_users_units():
    y = WEEK + DAYS / 10 + NOISE
    small, large = (estimates_table(fit_kernel(DAYS * k, y * k, "LIN + PER", transform="none")) for k in (1, 100))
    for name, factor in {"PER.period": 100, "PER.variance": 1e4, "LIN.variance": 1, "trend.slope": 1}.items():
        assert large.loc[name][:3].tolist() == pytest.approx((factor * small.loc[name][:3]).tolist(), rel=1e-3)


def test_the_json_has_an_interval_for_each_parameter(boems):
    found = json.loads(boems("fit", "sample:nile", "--kernel", "CP(C, C) + SE*PER(period==9)", "--json").stdout)
    assert list(found["intervals"]) == list(found["parameters"]) and found["intervals"]["PER.period"] == [9, 9]
    assert all(low <= found["parameters"][name] <= high for name, (low, high) in found["intervals"].items())
    low, high = found["intervals"]["CP.location"]
    assert 1890 < low < 1898.5 < high < 1905 and found["effects"]["level.shift"]["upper"] < 0


def test_a_period_that_nightly_rows_confuse_with_another_is_said_to_be_in_doubt():
    rng = np.random.default_rng(0)
    nights = np.sort(rng.choice(200, 40, replace=False) + rng.normal(0, 0.002, 40))
    flux = np.sin(2 * np.pi * nights / 3.3) + rng.normal(0, 0.3, 40)
    result = fitted(Dataset(nights[:, None], flux, (Column("mjd"),), time_input=0), "PER(period=3.3)")
    assert "(or perhaps of " in describe(result.best)[0]
    assert any(warning.startswith("The period is in doubt") for warning in warnings_of(result))
    assert np.ptp(estimates_table(result.best).loc["PER.period"][1:3].to_numpy()) > 1
    assert not warnings_of(fitted(daily(WEEK + NOISE), "PER"))


@pytest.mark.parametrize(("size", "is_in_doubt"), [(0.35, True), (3.0, False)])
def test_a_structure_that_the_data_barely_prefers_has_its_rival_named(size, is_in_doubt):
    data = daily(size * WEEK / 5 + NOISE)
    ours, theirs = (fitted(data, kernel) for kernel in ("PER(period==7d)", "C"))
    found = rival_structures(SearchResult(data, ours.settings, [*ours.evaluations, *theirs.evaluations]))
    assert [text[:45] for text in found] == ["A model without the cycle of 7.00 days is nea"] * is_in_doubt


def searched(data, *kernels, behind):
    """A search that found the first kernel best, and each other so far behind in log evidence."""
    results = [fitted(data, kernel) for kernel in kernels]
    best, *others = (result.evaluations[0] for result in results)
    others = [replace(one, index=1 + i, score=best.score - behind / len(data)) for i, one in enumerate(others)]
    return SearchResult(data, results[0].settings, [best, *others]), [result.best for result in results]


DRIFTING = daily(DAYS / 10 + 3 * np.sin(2 * np.pi * DAYS / 17.3) + np.cumsum(NOISE[::-1]) / 4 + NOISE)


@pytest.mark.parametrize(("behind", "counts"), [(2.9, True), (3.1, False)])
def test_an_interval_spans_those_of_rivals_with_odds_of_1_to_20(behind, counts, monkeypatch):
    monkeypatch.setattr(Surface, "neighbours", [])
    result, alone = searched(DRIFTING, "LIN + PER", "LIN + PER*SE + MAT12", behind=behind)
    found, own, rival = (estimates_table(model).iloc[:, :3] for model in (result.best, *alone))
    for name in ("trend.slope", "PER.period", "noise.variance"):
        value, lower, upper = own.loc[name]
        if counts:
            lower, upper = min(lower, rival.loc[name, "lower"]), max(upper, rival.loc[name, "upper"])
        assert found.loc[name].tolist() == pytest.approx([value, lower, upper])
    assert (np.ptp(found.loc["trend.slope"]) > 1.5 * np.ptp(own.loc["trend.slope"])) == counts
    assert found.loc["PER.lengthscale"].tolist() == own.loc["PER.lengthscale"].tolist()
    assert estimates_table(result.model(1)).iloc[:, :3].equals(rival)


def test_the_sentences_the_json_and_python_have_the_same_widened_intervals():
    result, (own, _) = searched(DRIFTING, "LIN + PER", "LIN + PER*SE + MAT12", behind=0.0)
    table, found = public(result.best).summary(), summary(result)
    slope, period = (Interval(*table.loc[name][:3]) for name in ("trend.slope", "PER.period"))
    assert found["effects"]["trend.slope"]["lower"] == slope.lower < estimates_table(own).loc["trend.slope", "lower"]
    assert tuple(found["intervals"]["PER.period"]) == public(result.best).intervals["PER.period"] == period[1:]
    text = " ".join(found["description"])
    assert with_doubt(slope, " in sales") in text and with_doubt(period, " days") in text


@pytest.mark.parametrize(
    ("y", "kernels"),
    [
        (20 * LATER, ("CP(C, C)", "CP(C, C, location=2024-03-21) + CP(C, C, location=2024-03-21)")),
        (WEEK + DAYS / 30, ("PER(period==7d)*SE", "PER(period==7d)*SE + LIN")),
    ],
)
def test_a_rival_that_only_splits_a_component_in_two_casts_no_doubt_on_it(y, kernels):
    result, (own, _) = searched(daily(y + NOISE), *kernels, behind=0.0)
    found, alone = (contrasts.slope(decompose(model).components[0], 0) for model in (result.best, own))
    assert len(result.best.rival_fits) == 1 and found.reach < 1.5 * alone.reach


def test_a_rival_widens_a_labels_effect_and_one_without_the_input_does_not():
    data = table(100)
    data = Dataset(data.x, 2 * data.x[:, 1] + 3 * data.x[:, 3] + NOISE[:100], data.inputs, "yield")
    result, (own, vaguer, _) = searched(data, "LIN_2 + CAT_4", "CAT_4", "LIN_2", behind=0.0)
    found, *each = (estimates_table(model).loc["site=south.effect"] for model in (result.best, own, vaguer))
    assert found["lower"] == pytest.approx(min(one["lower"] for one in each))
    assert found["upper"] == pytest.approx(max(one["upper"] for one in each))
    assert found["upper"] - found["lower"] > each[0]["upper"] - each[0]["lower"]


@pytest.mark.parametrize(
    ("y", "sides", "pattern"),
    [
        (
            WEEK + 20 * LATER,
            "{0}, {0}",
            r"A level shift around 21 Mar 2024, up by (19|20)\.\d ± .*; with a cycle .* throughout",
        ),
        (WEEK * (1 + 2 * LATER), "{0}, {0}", r"A change around .*: the cycle of 7.00 days grows from \d+\.?\d to \d+"),
        (WEEK * ~LATER, "{0}, C", r"A change around .*: a cycle of 7.00 days stops \("),
        (
            WEEK * (abs(DAYS - 70) > 25),
            "{0}, CP(C, {0}, location==2024-04-06), location==2024-02-15",
            r".* stops; then .*: that cycle begins",
        ),
        (WEEK + NOISE, "{0}*PER(period=7.01d), {0}", r"A "),
    ],
)
def test_a_changepoint_is_told_by_what_changes_and_a_period_only_once(y, sides, pattern):
    kernel = f"CP({sides.format('PER(period==7d)')})"
    sentence = describe(fitted(daily(50 + y + NOISE), kernel).best)[0]
    assert re.match(pattern, sentence) and len(re.findall(r"cycle of 7\.0", sentence)) == 1, sentence


def test_a_period_that_stands_twice_in_a_product_is_told_once():
    [sentence, _] = describe(fitted(daily(WEEK + NOISE), "PER(period==7d)*PER(period==7.01d)").best)
    assert sentence.startswith("A cycle of 7.00 days, lately")


def test_plain_numbers_get_their_columns_names_as_units():
    data = Dataset(DAYS[:, None], DAYS / 10 + NOISE, (Column("depth"),), "heat (°C)", time_input=0)
    pattern = r"of 0\.\d+ ± 0\.\d+ °C per unit of depth, or 1\d\.\d °C over 139 units of depth"
    assert re.search(pattern, describe(fitted(data, "LIN").best)[0])


def test_a_slope_under_logs_is_in_percent():
    data = series(np.exp(np.arange(140) / 120 + NOISE / 50))
    value, lower, upper, unit = estimates_table(fitted(data, "LIN", "log").best).loc["trend.slope"]
    assert lower < 100 * np.expm1(0.1) < upper < value + 0.3 and unit == "% per year"


def test_a_tables_effects_have_intervals():
    data = table(100)
    y = 2 * data.x[:, 1] + 3 * data.x[:, 3] + NOISE[:100]
    model = fitted(Dataset(data.x, y, data.inputs, "yield"), "LIN_2 + CAT_4 + LIN_3").best
    found = estimates_table(model)
    for name, truth in {"dose.slope": 2, "site=south.effect": 3}.items():
        assert found.loc[name, "lower"] < truth < found.loc[name, "upper"] < truth + 1
    assert any(text.startswith("No clear effect of idle") for text in describe(model))
    assert len(spoken_estimates(model)) == len(found)


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        ((17.314, 17.05, 17.58), "17.3 ± 0.3 m"),
        ((17.314, 17.17, 17.45), "17.31 ± 0.14 m"),
        ((12_345, 11_800, 12_900), "12,300 ± 600 m"),
        ((-0.001, -0.5, 0.5), "0.0 ± 0.5 m"),
        ((150, 80, 300), "150 m (80 to 300)"),
        ((2.5e40, 2.2e40, 2.8e40), "2.5e+40 ± 3.0e+39 m"),
    ],
)
def test_a_value_is_rounded_to_its_doubt(interval, text):
    assert with_doubt(Interval(*interval), " m") == text


def test_a_tiny_share_is_not_rounded_to_nothing():
    assert share_of_variance(0.0002).startswith("under 0.1%")


def test_a_prediction_without_noise_loses_just_the_noise():
    model = fit_kernel(DAYS, DAYS / 10 + NOISE, "LIN", transform="none")
    (mean, noisy), (same, quiet) = (model.predict([150], noise=noise) for noise in (True, False))
    assert same == pytest.approx(mean) and noisy**2 - quiet**2 == pytest.approx(model.noise_variance)
