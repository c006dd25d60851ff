"""The Python client, the command line and the local launcher."""

from shapewise.client import Client
from shapewise.results import Job, Result
from shapewise_core.errors import ShapewiseError

__all__ = ["Client", "Job", "Result", "ShapewiseError"]
