"""One account of why a job is where it is: the owner's next step, and why a donor waits.

The store gathers the `facts`. `owner.situation` and `donor.waiting` put them into words.
"""
