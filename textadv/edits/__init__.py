"""The sources of candidate edits, one a file."""
