"""Outcomes whose rules add points: scorecards."""
