"""What each job does: read its input files, call the mathematics, return the result."""
