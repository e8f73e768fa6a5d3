"""Timing one antrules command in a process of its own."""

import os
import subprocess
import sys
import time


def command_seconds(*arguments: str, folder: str | None = None, cache: str | None = None) -> float:
    """It runs in `folder`, and keeps its compiled code in `cache`, if they are given."""
    environment, started = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {}), time.perf_counter()
    run = subprocess.run(
        [sys.executable, "-m", "antrules", *arguments], cwd=folder, env=environment, capture_output=True
    )
    if run.returncode:
        raise SystemExit(f"{' '.join(arguments)}: {run.stderr.decode()}")
    return time.perf_counter() - started
