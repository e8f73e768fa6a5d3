"""The search for scorecards: ants propose lines, and the best set of all that were proposed is kept."""
