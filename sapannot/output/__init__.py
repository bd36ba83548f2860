"""The fields of the output, and the writers."""
