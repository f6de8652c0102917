"""Tables, transactions and the queue: the only place with SQL."""
