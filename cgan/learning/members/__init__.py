"""The model families of the clone."""
