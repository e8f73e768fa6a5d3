"""Fuzzy rules."""
