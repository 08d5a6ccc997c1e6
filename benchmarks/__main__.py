"""`python -m benchmarks [NAME ...]` runs benchmarks/bench_NAME.py, or all of them, and prints a table."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark named {', '.join(sorted(unknown))}. Choose from: {', '.join(NAMES)}.")
    if len(names) != 1:
        # A process each, so that one's memory and threads do not weigh on the next.
        runs = [subprocess.run([sys.executable, "-m", "benchmarks", name]) for name in names or NAMES]
        sys.exit(max(run.returncode != 0 for run in runs))
    print(f"\n### {names[0]}\n\n| figure | measured | baseline | goal |\n| --- | --- | --- | --- |")
    for figure in import_module(f"benchmarks.bench_{names[0]}").run():
        print(figure, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
