"""`boems app`: serve the dashboard."""

from typing import Annotated

import typer

from boems_core.cli.options import Scheduler, WorkerCount
from boems_core.runs.execution.workers import check_workers


def app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Default: the first free port from 8501 on.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Serve several visitors on this address (0.0.0.0 for all), each with runs of their own. "
            "There is no login. Default: this computer only.",
        ),
    ] = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Open the dashboard in a browser."""
    from boems_core.runs.runtime import Runtime
    from boems_core.ui.runtime import hold
    from boems_core.ui.server import serve

    check_workers(workers, scheduler)
    runtime = Runtime.usual(workers, scheduler)
    runtime.workers.warm_up()
    hold(runtime)
    serve(host, port)
