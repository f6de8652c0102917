"""Making, showing and changing a job of any kind, and loading its clone."""
