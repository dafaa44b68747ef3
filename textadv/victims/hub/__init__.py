"""Hugging Face transformers, and their probe."""
