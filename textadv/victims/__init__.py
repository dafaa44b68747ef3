"""The models under attack, their probes and the one loader."""
