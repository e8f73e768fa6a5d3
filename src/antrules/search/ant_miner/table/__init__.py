"""The training table as the kernels see it: rows sorted by class, and columns as ranks or bins."""
