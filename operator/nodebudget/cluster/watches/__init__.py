"""Keeping lists current, and knowing when they are not."""
