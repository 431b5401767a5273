"""One node in full, drawn from its NodeBudget."""

from nodebudget.cli.explain.command import explain

__all__ = ["explain"]
