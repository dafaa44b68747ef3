"""`--method exact`: proofs that no allowed edits flip a row."""
