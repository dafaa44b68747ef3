"""What may veto an edit or a whole example."""
