import os
import signal

import pytest

# Tests run side by side, and the matrices are small.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell starts background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items, config):
    """Keep a folder's tests in one process, so that its kernels are compiled only once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.relative_to(config.rootpath / "tests").parts[0]))
