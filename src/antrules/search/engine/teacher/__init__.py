"""Models that are more accurate than any short one. They guide a search, and are then thrown away."""
