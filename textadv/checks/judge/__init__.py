"""The chance that an edit keeps its sense, its strength of feeling and its grammar in context."""
