"""The commands that work on files of past records."""
