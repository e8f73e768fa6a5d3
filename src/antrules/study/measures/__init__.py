"""The frames behind the tables and charts of results. None of them fits a model."""
