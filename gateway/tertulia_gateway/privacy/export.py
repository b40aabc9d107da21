"""All that is held on a person, as rows for JSON Lines."""

import base64
from collections.abc import AsyncIterator
from typing import Any

from tertulia_client import v1
from tertulia_gateway.rows import message_row
from tertulia_gateway.study.recordings import read_media


async def export_rows(
    privacy: v1.PrivacyService, recorder: v1.RecordingService, name: str
) -> AsyncIterator[dict[str, Any]]:
    async for item in privacy.export_person(v1.ExportPersonRequest(name=name)):
        row = message_row(item)
        if item.event.HasField("signal"):
            row["media"] = base64.b64encode(await read_media(recorder, item.event.id)).decode()
        yield row
