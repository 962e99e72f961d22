import os
import re
from contextlib import closing

# Before NumPy loads, and inherited by every process that a test starts.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import pytest
import toy
from hypothesis import settings
from serving import CHROMIUM, running_browser
from typer.testing import CliRunner

from boems_core.base.files import APP_FOLDER
from boems_core.base.plugins import LOADED
from boems_core.cli.main import cli
from boems_core.gp.likelihoods.table import LIKELIHOODS
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.runs.execution.local_pool import LocalPool
from boems_core.runs.execution.workers import SharedWorkers
from boems_core.runs.recording import PRODUCERS
from boems_core.runs.runtime import Runtime
from boems_core.runs.storage.run_file import KINDS
from boems_core.runs.storage.store import Store
from boems_core.search.strategies import STRATEGIES
from boems_core.ui.runtime import hold

BROWSER_TESTS = "tests/browser/"
LONGEST_FIRST = (BROWSER_TESTS, "tests/interfaces/", "tests/pages/")

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def boems_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("BOEMS_HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def _forgets_plugins():
    tables = (BASE_KERNELS, LIKELIHOODS, STRATEGIES, LOADED)
    before = list(map(set, tables))
    yield
    for table, names in zip(tables, before, strict=True):
        for name in set(table) - names:
            del table[name]


@pytest.fixture(scope="session")
def browser():
    """One for all tests, because a thread can drive only one."""
    if CHROMIUM is None:
        pytest.skip("Browser tests need chromium or google-chrome on the PATH.")
    with running_browser() as browser:
        yield browser


@pytest.fixture(scope="session")
def pool():
    """Two worker processes, which start with the first task."""
    with closing(LocalPool(2)) as pool:
        yield pool


@pytest.fixture
def runtime(boems_home, pool):
    """With an empty store and no jobs. It is also the one that pages get."""
    hold(runtime := Runtime(Store(), SharedWorkers(pool)))
    yield runtime
    for job in (active := runtime.jobs.active()):
        job.stop()
    for job in active:
        job.join()


@pytest.fixture
def toy_kind(monkeypatch):
    """Makes the runs of toy.py known."""
    monkeypatch.setitem(KINDS, "toy", toy.ToyLog)
    monkeypatch.setitem(PRODUCERS, "toy", toy.produce)


@pytest.fixture
def boems():
    """Run the command in this process. The result has `exit_code`, `stdout` and `stderr`."""

    def run(*arguments):
        return CliRunner().invoke(cli, list(map(str, arguments)), prog_name="boems", catch_exceptions=False)

    return run


@pytest.fixture
def open_app(runtime):
    """Run the dashboard without a browser on one page, with query parameters such as `run=`."""
    from streamlit.testing.v1 import AppTest

    def open_page(page, **query):
        app = AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=60)
        app.switch_page(f"pages/{page}.py")
        app.query_params.update(query)
        return app.run()

    return open_page


@pytest.fixture
def plain():
    """The text that a reader sees in elements such as `app.error`, whose Markdown has been made literal."""
    return lambda elements: re.sub(r"\\(.)|:red\[\]", r"\1", "\n".join(item.value for item in elements))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A file's tests share their searches, and all the browser's share a server, so each lot goes to one process."""
    from xdist.scheduler import LoadScopeScheduling

    class ByFile(LoadScopeScheduling):
        def _split_scope(self, nodeid):
            return BROWSER_TESTS if nodeid.startswith(BROWSER_TESTS) else nodeid.partition("::")[0]

    return ByFile(config, log)


def pytest_collection_modifyitems(items):
    """The long lots first, so that both processes end together."""
    items.sort(key=lambda item: [not item.nodeid.startswith(folder) for folder in LONGEST_FIRST])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


def _refuse_skip(report):
    """Continuous integration installs everything, so there a skip means that something is broken."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("BOEMS_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped here. {report.longrepr[-1]}"
    return report
