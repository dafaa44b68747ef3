"""Words as spans, edits, synonyms and word counts."""
