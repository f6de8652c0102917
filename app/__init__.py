"""The service: REST API, storage and command line."""
