"""Petri nets as files and pictures."""
