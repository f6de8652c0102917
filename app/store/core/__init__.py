"""The database, its tables, and what jobs of every kind share."""
