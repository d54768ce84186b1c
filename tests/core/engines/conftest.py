def pytest_configure(config):
    config.addinivalue_line("markers", "only(*stores): run on these stores, and leave out the others")


def pytest_collection_modifyitems(config, items):
    def is_for_its_store(item):
        marker = item.get_closest_marker("only")
        return marker is None or item.callspec.params["store"] in marker.args

    config.hook.pytest_deselected(items=[item for item in items if not is_for_its_store(item)])
    items[:] = filter(is_for_its_store, items)
