"""One JSON array of records, as pandas and annotation tools export. It is read, and not written."""

import json
from collections.abc import Iterator
from typing import Any

from wlmc.io.formats.records import Records


class JsonArray(Records):
    suffixes = (".json",)

    def records(self) -> Iterator[dict[str, Any]]:
        text = self.source.path.read_text(self.source.dialect.encoding or "utf-8")
        try:
            found = json.loads(text.removeprefix("\ufeff"))
        except (json.JSONDecodeError, RecursionError) as error:
            cause = f"is not one JSON array: {error}"
            advice = "If it has a record on each line, end its name in .jsonl"
            raise self.source.error(f"{cause}. {advice}") from None
        if not (isinstance(found, list) and all(isinstance(record, dict) for record in found)):
            raise self.source.error("must be a JSON array with one object for each row")
        return iter(found)
