import pytest
from playwright.sync_api import expect
from serving import running_server, wait_until_drawn

PATIENCE_MS = 60_000
# Without a graphics card, painting spinners is a quarter of what a page costs.
NO_ANIMATIONS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("*, ::before, ::after { animation-duration: 0s !important; transition-duration: 0s !important }");
    document.adoptedStyleSheets = [sheet];
}"""
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server"), "--workers", "1") as server:
        yield server


@pytest.fixture
def visit(browser, server):
    """Open a page as a new visitor. A traceback, a script error or an outside request fails the test."""
    contexts, problems, logs = [], [], {}

    def open_page(path="", *, width=1440, dark=False, server=server):
        logs.setdefault(server.log, len(server.log.read_text()))
        context = browser.new_context(
            viewport={"width": width, "height": 900}, color_scheme="dark" if dark else "light"
        )
        contexts.append(context)
        context.add_init_script(NO_ANIMATIONS)
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        own = (server.url, "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.goto(f"{server.url}/{path}")
        wait_until_drawn(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    written = [log.read_text()[start:] for log, start in logs.items()]
    assert not problems + [text for text in written if "Traceback" in text or "Uncaught" in text]
