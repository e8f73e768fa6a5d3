"""The construction graphs, and how an ant walks each of them."""
