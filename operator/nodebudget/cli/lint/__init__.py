"""The findings, before a manifest reaches a cluster."""

from nodebudget.cli.lint.command import lint

__all__ = ["lint"]
