"""The model's Unix seconds as the resource's timestamps."""

from datetime import UTC, datetime


def timestamp(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def optional_timestamp(seconds: float | None) -> datetime | None:
    return None if seconds is None else timestamp(seconds)
