"""What can be claimed about a clone.

- Every claim is counted from a `sample`, which holds the donor's answers beside the clone's. It
  states its `tolerances`, and says where the donor contradicts the owner's `known_rules`.
- The `audit` gives an `agreement` from random cases, or from a `census` of a small space. `leakage`
  checks that its cases were not imported.
- An acceptance test fixes its `criteria` and `scope` first, with the `modes` that it must cover and
  a `survey` of the clone; `stopping` picks the moment. `verdict` turns the answers into `findings`,
  by way of `rates`, `groups` and `remarks`.
- Against a log, `recorded` gives `scores` beside their `baselines`, in `score_words`, and `twins`
  says if they flatter. `log_against_donor` finds `disagreements`, and their `weak_regions`.
- `history` weighs a job's tests against each other, and `headline` sums it all up.
- `labellers` compares people, and `explanation` describes a clone by `rule_lists`, which are made of
  `regions` and `lines`.
"""
