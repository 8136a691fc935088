"""Reading and writing the files that users see, and those between steps."""
