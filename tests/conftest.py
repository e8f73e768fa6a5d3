import os
import signal

import pytest

# Tests run side by side, and the matrices are small.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell starts background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The order in which folders are handed to the workers. Each of these has its own kernels, so that from a cold cache
# no two workers compile the same ones. The slowest to compile come first.
FIRST_FOLDERS = ("ant_miner", "default_learner", "scorecards", "trees", "genetic", "fuzzy", "covering", "ensembles")
# The rest find those kernels in the cache. Quick ones come last, so that the workers finish together.
LAST_FOLDERS = ("commands", "model", "data", "contours", "kernels")


def group_of(item):
    return item.path.relative_to(item.config.rootpath / "tests").parts[0]


def turn_of(item):
    order = (*FIRST_FOLDERS, None, *LAST_FOLDERS)
    group = group_of(item)
    return order.index(group if group in order else None), group


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep a folder's tests in one process, so that its kernels and fixtures are made only once."""
    items.sort(key=turn_of)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
