"""Logs go to standard error, as text or as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    """What a call passes as `extra` becomes fields."""

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        fields |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps(fields, default=str)


def start_logging(*, as_json: bool) -> None:
    text = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%F %T")
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if as_json else text)
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(as_json)
    for package in ("toxsieve", "toxsieve_trainer"):
        logging.getLogger(package).setLevel(logging.INFO)
    # They log every retry. We report an outage or a failure once, in our own words.
    for library in ("aiokafka", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
