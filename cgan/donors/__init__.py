"""Connects a system as a donor: a mapping file says how, and each protocol has a module."""
