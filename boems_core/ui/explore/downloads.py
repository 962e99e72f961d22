"""The tab that hands over what the other tabs show."""

import streamlit as st

from boems_core.explain.gpy_script import gpy_script
from boems_core.explain.summary import evaluations_table
from boems_core.explain.warnings import set_aside_table
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.table import forecast_table, future_inputs
from boems_core.kernels.printing import kernel_latex
from boems_core.plots.report import report_html
from boems_core.runs.storage.run_file import to_bytes
from boems_core.ui.downloads import download, download_run, download_table
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast_view import chosen_band, with_band
from boems_core.ui.explore.validation import download_backtest, download_holdout, latest_backtest


def show_downloads(focus: Focus) -> None:
    """A file is made when its button is pressed, where no choice can be read. So all are read here."""
    result, model, index, horizon, name = focus.result, focus.model, focus.index, focus.horizon, focus.name
    data, log = result.setup.split.kept, focus.log
    band = chosen_band(data)
    latex, backtest = kernel_latex(model.tree, data.inputs), latest_backtest(focus)
    remarks = [*log.notes, *focus.remarks]

    def report() -> str:
        return report_html(
            result, index, horizon, band=band, backtest=backtest, updates=log.updates, name=log.name, remarks=remarks
        )

    with st.container(horizontal=True):
        download("Report", report, f"{name}.html", "One page that works offline.")
        if horizon:
            x = future_inputs(data, horizon)
            download_table(
                "Forecast", lambda: with_band(forecast_table(Forecaster(result), x, band), band), f"{name}-forecast"
            )
        download_holdout(focus)
        if len(aside := set_aside_table(result)):
            download_table("Rows set aside", lambda: aside, f"{log.name}-set-aside")
        if backtest:
            download_backtest(focus, backtest)
        download_table("Evaluations", lambda: evaluations_table(result), f"{name}-evaluations")
        if focus.is_group:
            download(
                "Run file", lambda: to_bytes(log), f"{log.name}.jsonl", "This group's search, as a run of its own."
            )
        else:
            download_run(focus.view.id, log.name)
        download("GPy script", lambda: gpy_script(model), f"{name}-model-{index + 1}.py", "Rebuilds this model in GPy.")
        download("LaTeX", lambda: latex, f"{name}-kernel-{index + 1}.tex", "The kernel's formula.")
    if horizon:
        st.caption(f"The forecast is {band.in_words}, {horizon:,} steps ahead.")
    st.latex(latex)
    st.caption("The kernel with its fitted values, as **Starting kernel** takes it:")
    st.code(model.fitted_kernel, language=None, wrap_lines=True)
