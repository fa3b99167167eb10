import inspect
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from layout import faults_of

# A shell's background jobs ignore Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The published data and reference values, which are not distributed with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the published data are not in ../shared")
    return folder


@contextmanager
def _chromium():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        yield launched
        launched.close()


@pytest.fixture(scope="session", autouse=True)
def without_strangers():
    """The extra fit is made only by the command line, and by tests that ask for it."""
    from sociallearn.api.model import Model

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(inspect.unwrap(Model.fit).__kwdefaults__, "strangers", False)
        yield


@pytest.fixture(scope="module")
def browser():
    with _chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def readable():
    """Asserts that nothing on a page is cut off, overlapping or tiny, on a laptop and a phone.

    Its browser has a thread of its own, since Playwright's event loop would block any other.
    """
    with ThreadPoolExecutor(1) as thread:
        stack, launched = ExitStack(), []

        def look(path):
            launched[:] = launched or [stack.enter_context(_chromium())]
            return faults_of(launched[0], path)

        def check(path):
            faults = thread.submit(look, path).result()
            assert not faults, "\n".join(faults)

        yield check
        thread.submit(stack.close).result()
