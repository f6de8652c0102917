"""Tables, transactions and the queue: the only place with SQL.

Each package imports only those after it: `lifecycle`; `cases` and `episodes`, the two kinds of job;
`releases` and `access`; `core`.
"""
