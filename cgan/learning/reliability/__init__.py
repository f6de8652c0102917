"""How far to trust a label (`trust`), and whether to expect an answer at all (`hesitation`)."""
