"""Evidence for people to read."""
