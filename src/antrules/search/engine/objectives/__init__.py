"""What a list is searched for: accuracy, ranking, expected cost or squared error."""
