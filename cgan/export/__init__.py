"""A trained clone as files that run without torch."""
