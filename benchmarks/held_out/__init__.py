"""The held-out benchmark: donors on which the learner is never tuned, beside stock peers.

Its figures mean something only while that holds. Try ideas on other donors, and never keep or drop
a change for what it does here.
"""
