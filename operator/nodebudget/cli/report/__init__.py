"""Many nodes in one table."""

from nodebudget.cli.report.command import report

__all__ = ["report"]
