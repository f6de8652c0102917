"""Tries to get false claims out of real jobs, and holds each claim against the truth."""
