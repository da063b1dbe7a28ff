"""Time every public function and command: on the usual jobs, warm, on awkward shapes, and cold."""

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from common import print_table
from timing.cases import untimed
from timing.tables import cold_rows, shape_rows, warm_rows
from timing.usual import usual_rows

PARTS = {"usual": usual_rows, "warm": warm_rows, "shapes": shape_rows, "cold": cold_rows}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--cases", default="", metavar="REGEX", help="only jobs, calls or shapes that match")
    args = parser.parse_args()
    if missing := untimed():
        sys.exit(f"timing/cases.py has no case for {', '.join(missing)}")
    os.environ["MPLBACKEND"] = "Agg"
    with tempfile.TemporaryDirectory() as root:
        for part in args.parts:
            print(f"### {part.capitalize()}\n")
            start = time.perf_counter()
            print_table(PARTS[part](re.compile(args.cases).search, Path(root)))
            print(f"{part}: {time.perf_counter() - start:.0f} s in all", file=sys.stderr)
