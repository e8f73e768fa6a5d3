"""What differs between two models, and for whom."""
