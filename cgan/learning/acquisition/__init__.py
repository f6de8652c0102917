"""Strategies for choosing the next questions."""
