"""The search methods, one a file. Each is a function of one `Search`."""
