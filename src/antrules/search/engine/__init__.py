"""The engine behind the default list and the scorecards."""
