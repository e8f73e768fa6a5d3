"""How many threads to use, and a `map` that runs on them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from joblib import cpu_count

from antrules.errors import InputError


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does (None is 1, -1 is every core), up to the cores there are."""
    if n_jobs is None or n_jobs == 1:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
    cores = cpu_count()
    return min(n_jobs, cores) if n_jobs > 0 else max(1, cores + 1 + n_jobs)


@contextmanager
def threaded_map(n_threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` whose calls run on that many threads. With one, it is the plain `map`, so always read the results."""
    if n_threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(n_threads, "antrules")
    try:
        yield pool.map
    except BaseException:  # such as Ctrl-C, which must not wait for the calls that are under way
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
