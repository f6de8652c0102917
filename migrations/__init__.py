"""Alembic migrations. A package, so that a wheel carries them."""
