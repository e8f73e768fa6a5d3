"""How the rules that match a row give one answer."""
