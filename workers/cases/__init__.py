"""The steps of a job of cases: training rounds, and acceptance tests."""
