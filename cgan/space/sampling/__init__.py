"""Draws the population that docs/population.md defines.

`sampler` is the way in. `modes` and `alternatives` break the constraints into plain conjunctions,
`regions` finds a way to draw from each, and `laws` joins these into one distribution. The other
modules each hold one method that those use.
"""
