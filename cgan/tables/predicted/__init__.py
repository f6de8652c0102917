"""Gives a user's file back with a clone's decisions added, and scores those against its own."""

from cgan.tables.predicted.predicted_file import PredictedFile

__all__ = ["PredictedFile"]
