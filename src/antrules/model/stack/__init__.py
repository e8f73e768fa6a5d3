"""Stages of trees and fuzzy rules."""
