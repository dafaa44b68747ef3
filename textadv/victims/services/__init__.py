"""Victims behind an HTTP address."""
