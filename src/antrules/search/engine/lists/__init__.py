"""A colony that improves a whole rule list, with a price on every condition."""
