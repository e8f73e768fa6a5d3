"""Working out a text table's layout, and the type of each column."""
