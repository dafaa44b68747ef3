"""The searches, their goals, and the runner that judges them."""
