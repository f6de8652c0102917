"""What can be claimed about a clone."""
