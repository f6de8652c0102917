"""Reads tables of cases as people keep them, in text files and workbooks.

| To | Call | Which is built from |
| --- | --- | --- |
| find a file's table | `table` | `files`, `finding` |
| read a job's cases from it | `records` | `summaries`, `reading` |
| propose a job that fits it | `proposal` | `profiling`, `proposing` |
| give it back with a clone's decisions | `predicted` | |

The other modules are what those share: how cells, numbers, units and titles are read.

A `column` or an `index` counts from 0. A row's `number` is the one that its user sees, from 1.
"""
