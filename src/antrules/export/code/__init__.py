"""Models as SQL, PMML and Python, all rendered from one intermediate form."""
