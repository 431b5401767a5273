"""What a node that does not exist yet would leave for workloads."""

from nodebudget.cli.size.command import size

__all__ = ["size"]
