"""For the pages' tests that need no browser."""

import io

import pandas as pd

from boems_core.api.running import finished
from boems_core.runs.log import LOCAL_OWNER
from boems_core.runs.storage.run_file import to_bytes
from boems_core.ui.runtime import runtime
from boems_core.ui.state.desk import Key


def run_file(log):
    return to_bytes(finished(log))


def stored(log):
    return runtime().import_run(run_file(log), LOCAL_OWNER)


def control(elements, label):
    return next(element for element in elements if element.label == label)


def charts(app):
    assert not app.exception and not app.error, [item.value for item in (*app.exception, *app.error)]
    return len(app.get("bidi_component"))


def after_jobs(app):
    for job in runtime().jobs.listed():
        job.join()
    return app.run()


def on_tab(app, label):
    """AppTest can't click a tab."""
    app.session_state["memory"].write(Key("tab"), label)
    return app.run()


def on_page(app, page):
    """As a click in the bar of pages does, which empties the address."""
    app.query_params.clear()
    return app.switch_page(f"pages/{page}.py").run()


def charts_by_tab(app):
    return {label: charts(on_tab(app, label)) for label in [tab.label for tab in app.tabs]}


def upload(app, name, text, place=0):
    return app.file_uploader[place].set_value((name, text.encode(), "text/csv")).run()


def read_csv(content):
    return pd.read_csv(io.BytesIO(content), encoding="utf-8-sig")
