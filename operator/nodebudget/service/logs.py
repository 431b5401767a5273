"""One JSON object a line, so that text from the cluster can neither start a line nor move a terminal."""

import json
import logging
from datetime import UTC, datetime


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
    logging.getLogger("kopf").setLevel(
        logging.CRITICAL
    )  # It repeats each failure, which is logged once here.
    logging.getLogger("kopf.objects").setLevel(logging.ERROR)  # a handler that raised
    logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)  # It quotes a scraper's bad headers.
