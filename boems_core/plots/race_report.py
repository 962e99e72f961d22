"""A comparison as one HTML page."""

from boems_core.gp.fitting.task import SCORES
from boems_core.plots import race
from boems_core.plots.offline import offline_page
from boems_core.runs.comparing.standings import ON_DIFFERENCES, ON_MEDIANS, Standings, medians, paired_differences


def comparison_html(standings: Standings) -> str:
    by_search = standings.by_search(held_out=True)
    table, differences = medians(by_search), paired_differences(by_search, standings.is_complete)

    def section(place: int, name: str) -> dict[str, object]:
        own, pairs, searches = (one[one["dataset"] == name] for one in (table, differences, by_search))
        kernels = searches[["strategy", "seed", "final score", "kernel", "chosen kernel"]]
        return {
            "name": name,
            "notes": standings.log.datasets[place].notes,
            "curves": [race.race_figure(standings, place, by_seconds) for by_seconds in (False, True)],
            "medians": own.drop(columns="dataset"),
            "differences": pairs.drop(columns="dataset"),
            "intervals": race.differences_figure(pairs),
            "kernels": kernels.sort_values("strategy", key=lambda s: s.map(standings.labels.index), kind="stable"),
        }

    return offline_page(
        "race_report.html",
        name=standings.log.name,
        headline=standings.headline,
        score=SCORES[standings.log.settings.entrants[0][1].score],
        notes=[*standings.log.notes, *standings.notes],
        on_medians=ON_MEDIANS,
        on_differences=ON_DIFFERENCES,
        sections=[section(*one) for one in enumerate(standings.dataset_names) if one[1] in set(table["dataset"])],
        habits=[race.sizes_figure(standings), race.usage_figure(standings), race.time_figure(by_search)],
    )
