"""Whether all that was acknowledged is stored once, while processes die and the disk runs full."""
