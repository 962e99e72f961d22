"""The tab that hands over what the other tabs show."""

import streamlit as st

from boems_core.explain.gpy_script import gpy_script
from boems_core.explain.summary import evaluations_table
from boems_core.explain.warnings import set_aside_table
from boems_core.kernels.printing import kernel_latex
from boems_core.plots.report import report_html
from boems_core.runs.storage.run_file import to_bytes
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast import chosen_forecast, download_forecast
from boems_core.ui.explore.validation import download_backtest, download_holdout, latest_backtest
from boems_core.ui.text import shown_errors
from boems_core.ui.widgets import download, download_run, download_table


def show_downloads(focus: Focus) -> None:
    """A file is made when its button is pressed, where no choice can be read. So all are read here."""
    result, model, index, horizon, name = focus.result, focus.model, focus.index, focus.horizon, focus.name
    data, log = result.setup.split.kept, focus.log
    forecast = None
    with shown_errors():
        forecast = chosen_forecast(focus)
    latex, backtest = kernel_latex(model.tree, data.inputs), latest_backtest(focus)
    remarks = [*log.notes, *focus.remarks]

    def report() -> str:
        return report_html(
            result,
            index,
            horizon,
            forecast=forecast,
            backtest=backtest,
            updates=log.updates,
            name=log.name,
            remarks=remarks,
        )

    with st.container(horizontal=True):
        download("Report", report, f"{name}.html", "One page that works offline.")
        if forecast:
            download_forecast("Forecast", lambda: forecast.table, forecast.band, name)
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
    if forecast:
        st.caption(f"The forecast is {forecast.band.in_words}, as the Forecast tab shows it.")
    st.latex(latex)
    st.caption("The kernel with its fitted values, as **Starting kernel** takes it:")
    st.code(model.fitted_kernel, language=None, wrap_lines=True)
