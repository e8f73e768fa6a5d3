"""Models as text, and back."""
