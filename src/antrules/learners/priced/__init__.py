"""The learners that put a price on every condition: the default list, the scorecards, and the choice between them."""
