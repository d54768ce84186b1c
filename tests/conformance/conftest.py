import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "on(spellings): run only on these stores, each with its own spelling")


def pytest_collection_modifyitems(config, items):
    # Left out here, and not when parametrised, so that the tests of one store still share its server.
    elsewhere = {item for item in items if item.get_closest_marker("on") and not _spellings(item)}
    config.hook.pytest_deselected(items=list(elsewhere))
    items[:] = [item for item in items if item not in elsewhere]


@pytest.fixture
def spelling(request):
    [own] = _spellings(request.node)
    return own


def _spellings(item):
    [by_stores] = item.get_closest_marker("on").args
    return [each for stores, each in by_stores.items() if item.callspec.params["store"] in stores.split()]
