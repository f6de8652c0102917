"""The model families of the clone. `member.py` has their interface, and `registry.py` their list."""
