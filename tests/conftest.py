import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import eyetoeye
from eyetoeye.garbage import collect_seldom
from tests.support.browsing import launched
from tests.support.consistency import check_file, faults
from tests.support.forked import ForkedServer, run_forked
from tests.support.harness import SHARED, Server, command

# Idle threads of BLAS and PyTorch spin, in each of the many processes that the tests start.
os.environ.setdefault("OMP_NUM_THREADS", "1")
expect.set_options(timeout=30_000)


def pytest_collection_modifyitems(items):
    """Files with a server or a browser go first and short ones last, so that none runs alone at the end."""
    slow = {item.path for item in items if {"serve", "browser"} & set(item.fixturenames)}
    items.sort(key=lambda item: (item.path not in slow, -item.path.stat().st_size, item.path))


def pytest_collection_finish():
    collect_seldom()


@pytest.fixture
def db(tmp_path, request):
    yield (file := tmp_path / "test.duckdb")
    if "workspace" not in request.fixturenames:
        check_file(file)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    workspace = eyetoeye.connect(tmp_path_factory.mktemp("empty") / "empty.duckdb")
    workspace.studies()
    return workspace.path


@pytest.fixture
def workspace(db, empty_database):
    """Copied and held open, which is quicker. Use `eyetoeye.connect(db)` beside a server."""
    shutil.copy(empty_database, db)
    workspace = eyetoeye.connect(db)
    with workspace._store.held(share=True) as held:
        yield workspace
        with held.read() as sql:
            assert faults(sql) == []
            sql.execute("PRAGMA disable_checkpoint_on_shutdown")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public test data is not beside this checkout, in ../shared/data")
    return SHARED


@pytest.fixture
def cli(db):
    """Runs a command on `db` in a process of its own, and checks whether it succeeded."""

    def run(*arguments, ok=True, stdin=""):
        done = run_forked(command(db, *arguments), stdin)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def form(workspace):
    from tests.support.forms import app_on

    with app_on(workspace) as session:
        yield session


@pytest.fixture
def serve(db):
    """Starts a server on `db`. A `fresh` one is not forked, and imports in the order that users get."""
    with ExitStack() as servers:

        def start(*flags, fresh=False, **options):
            return servers.enter_context((Server if fresh else ForkedServer)(db, *flags, **options))

        yield start


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server for all of a file's tests."""
    with ForkedServer(tmp_path_factory.mktemp("served") / "test.duckdb") as running:
        yield running
    check_file(running.db)


@pytest.fixture(scope="session")
def browser():
    with launched() as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Opens a tab in a browser profile of its own."""
    with ExitStack() as tabs:
        yield lambda: tabs.enter_context(browser.tab())


@pytest.fixture
def page(new_page):
    return new_page()
