"""What several searches use: the colony loop, its threads, cuts and quality measures."""
