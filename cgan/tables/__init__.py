"""Tables of cases, as people keep them."""
