"""The Python client, the command line and the local launcher."""
