"""The parts of an audit that go beyond one evaluation: refits, other models, and the verdict."""
