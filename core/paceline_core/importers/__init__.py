"""Reads the result files of other tools, and our own exports. `read.read` is the way in."""
