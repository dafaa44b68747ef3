"""Find the small edits that flip a text classifier, detect them, and resist them.

The functions here, and the types in `textadv.plugin`, are the whole library; the rest is private.
"""

from textadv.library import attack, detect, judge, load_model, stats
from textadv.version import VERSION as __version__

__all__ = ["__version__", "attack", "detect", "judge", "load_model", "stats"]
