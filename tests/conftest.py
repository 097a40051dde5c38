"""What every test shares: a closed environment, and the real programs as fixtures."""

import os

import pytest
from hypothesis import settings

from support.environment import close_environment, economize

close_environment()
economize()

from ansible.plugins.loader import init_plugin_loader  # noqa: E402 (Ansible reads the environment on import)

from support.front_door import CORES, Ansible  # noqa: E402
from support.moto import serve_moto  # noqa: E402

init_plugin_loader()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=int(os.environ.get("HANDOFF_FUZZ", 1)), deadline=None, database=None)
settings.load_profile("fuzz" if "HANDOFF_FUZZ" in os.environ else "seeded")

# These folders start first, so that the last tests are short and the workers end together.
SLOWEST_FOLDERS = ["deploy", "roles", "convert", "target", "release", "sources"]


def pytest_addoption(parser):
    parser.addoption("--core", choices=CORES, help="run every front-door test on this ansible-core alone")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("every_core") and not metafunc.config.option.core:
        metafunc.parametrize("core", CORES, scope="session")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    ranks = {folder: rank for rank, folder in enumerate(SLOWEST_FOLDERS)}
    items.sort(key=lambda item: (ranks.get(item.path.parent.name, len(ranks)), item.path))


@pytest.fixture(scope="session")
def core(request):
    return request.config.option.core or "default"


@pytest.fixture
def ansible(core, tmp_path):
    return Ansible(core, tmp_path)


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    """The URL of a moto server that other tests use too: give what you create a name of its own."""
    with serve_moto(tmp_path_factory.mktemp("moto")) as url:
        yield url
