"""Jobs whose donor has memory, and is questioned in episodes."""
