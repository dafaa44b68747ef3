"""Fitting victims, hardening them, and tuning detectors."""
