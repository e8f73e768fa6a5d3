"""The default learner: a colony that improves the whole rule list, with a price on every condition."""
