"""What a user chooses: the modules, a recipe that picks one of each, and the named variants."""
