"""The `warmstart` command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser(
        prog="warmstart", description="Tune models from what worked on similar datasets."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="tune an SVM on handwritten digits, beside cold Optuna")
    parser.parse_args(argv)
    # Only now, so that --help does not wait for scikit-learn.
    from warmstart.demo import run

    run()
