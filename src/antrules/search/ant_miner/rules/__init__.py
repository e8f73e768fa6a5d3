"""Drafting, pruning and storing rules, and assembling them into lists and sets."""
