"""Whether new rows are like those that a model learnt from."""
