"""From a risk to a decision, and the reasons for it."""
