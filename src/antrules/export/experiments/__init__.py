"""The results of `compare` and `tune`, as tables and folders."""
