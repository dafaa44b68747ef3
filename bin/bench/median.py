"""median.py RESULT...: of one runner's repeated results, the one whose time is in the middle."""

import json
import sys
from pathlib import Path

from table import seconds

if __name__ == "__main__":
    results = sorted((json.loads(Path(path).read_text()) for path in sys.argv[1:]), key=seconds)
    print(json.dumps(results[len(results) // 2]))
