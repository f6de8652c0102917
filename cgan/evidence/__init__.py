"""What can be claimed about a clone.

- The audit gives an `agreement` from random cases, or from a `census` of a small space. `leakage`
  checks that its cases were not imported.
- An acceptance test fixes its `criteria` and `scope` first; `stopping` picks the moment. `verdict`
  turns the answers into `findings`, by way of `rates` and `remarks`.
- `history` weighs a job's tests against each other, and `headline` sums it all up.
- `labellers` compares people, and `explanation` describes a clone by `regions`.
"""
