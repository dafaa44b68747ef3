"""Find the few word swaps that flip a text classifier, detect them, and resist them.

The four functions here are the whole library; every module below is private.
"""

from textadv.library import attack, detect, load_model, stats
from textadv.version import VERSION as __version__

__all__ = ["__version__", "attack", "detect", "load_model", "stats"]
