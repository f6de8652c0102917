"""Learns an output that is a number."""
