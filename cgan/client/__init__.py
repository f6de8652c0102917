"""A typed client of the REST API. It loads no torch."""

from cgan.client.client import Client
from cgan.client.job import Job

__all__ = ["Client", "Job"]
