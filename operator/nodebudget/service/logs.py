"""One JSON object a line, so that text from the cluster can neither start a line nor move a terminal."""

import asyncio
import json
import logging
from datetime import UTC, datetime
from typing import Any


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start_logging(level: str) -> None:
    """`level` is for this program's own records. At lower levels, libraries log whole requests."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("nodebudget").setLevel(level.upper())
    logging.getLogger("kopf").setLevel(logging.CRITICAL)  # It repeats failures that are logged once here.
    logging.getLogger("kopf.objects").setLevel(logging.ERROR)  # a handler that raised
    logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)  # It quotes a scraper's bad headers.


def log_loop_error(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio's own handler prints an error's repr, which for an HTTP error holds the request's headers."""
    # Kopf abandons its other requests when one of them fails, and that failure has been logged.
    level = logging.DEBUG if "future" in context else logging.ERROR
    logging.getLogger(__name__).log(level, "%s", context["message"], exc_info=context.get("exception"))
