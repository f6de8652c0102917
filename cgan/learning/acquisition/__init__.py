"""The ways of proposing questions. `base` has their interface, and `registry` lists them."""
