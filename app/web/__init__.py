"""The labelling page and the dashboard: static files that use the REST API."""
