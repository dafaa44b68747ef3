"""Find the few word swaps that flip a text classifier, detect them, and resist them."""
