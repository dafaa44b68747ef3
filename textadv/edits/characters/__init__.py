"""Edits of single characters. Each stands for its whole word, so a word takes at most one."""
