"""The cache and its downloads."""
