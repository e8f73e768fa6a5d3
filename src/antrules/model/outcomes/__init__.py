"""What a rule can say: a class, a number, labels or points."""
