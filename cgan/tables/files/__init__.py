"""Opens a file, whatever its format, as sheets of cells. `formats` is the way in."""
