"""Prints the tables of docs/accuracy.md: `make accuracy`."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from benchmarks.accuracy import leaks, recordings, traces


def _print_table(headers: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> None:
    print(f"| {' | '.join(headers)} |\n{'|---' * len(headers)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("recordings", "leaks", "traces"))
    parser.add_argument("--recordings", type=Path, default=Path(__file__).parents[2] / "tests/recordings")
    parser.add_argument(
        "--tuning-half", action="store_true", help="score the traces that the forecast was tuned on"
    )
    options = parser.parse_args()
    if options.only in (None, "recordings"):
        _print_table(recordings.HEADERS, recordings.rows(options.recordings))
    if options.only in (None, "leaks"):
        _print_table(leaks.HEADERS, leaks.rows(seeds=4))
    if options.only in (None, "traces"):
        if reference := os.environ.get("NODEBUDGET_REFERENCE_DATA"):
            _print_table(
                traces.HEADERS, traces.rows(Path(reference) / "traces", tuning_half=options.tuning_half)
            )
        else:
            print("The traces are skipped: NODEBUDGET_REFERENCE_DATA is not set.")


if __name__ == "__main__":
    main()
