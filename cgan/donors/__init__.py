"""The donor's side: the loop that pulls queries and posts answers."""
