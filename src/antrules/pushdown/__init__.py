"""Work on a table that stays in its engine: sample it, count rules on it and score it, all through our own SQL."""
