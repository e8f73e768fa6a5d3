"""Prism and PrismCTC: greedy covering, one exact rule at a time."""
