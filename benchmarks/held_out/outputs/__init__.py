"""The held-out benchmark for donors that give numbers, or several outputs at once."""
