"""What every other package builds on: errors, array types, and the base of all descriptions."""
