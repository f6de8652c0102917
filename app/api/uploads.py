"""A CSV or XLSX file sent as a multipart form, with the options for reading it."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from cgan.base.errors import InputError, user_input
from cgan.messages.files import FileOptions
from cgan.schema.named_outputs import MAX_OUTPUTS

FORM: dict[str, Any] = {
    "multipart/form-data": {
        "schema": {
            "type": "object",
            "required": ["file"],
            "properties": {
                "file": {"type": "string", "format": "binary"},
                "columns": {"type": "string", "description": 'JSON, as in {"depth": "Tiefe"}'},
                "outputs": {
                    "type": "array",
                    "items": {"type": "string"},
                    "description": "For a proposal: the columns that hold the decisions",
                },
                "sheet": {"type": "string"},
                "header_row": {"type": "integer"},
                "encoding": {"type": "string"},
                "decimal": {"enum": [".", ","]},
            },
        }
    }
}
BODY = {"requestBody": {"required": True, "content": FORM}}


@dataclass(frozen=True)
class Upload:
    data: bytes
    options: FileOptions


async def read_upload(request: Request) -> Upload:
    async with request.form(max_files=1, max_fields=10 + 2 * MAX_OUTPUTS) as form:
        fields: dict[str, Any] = {name: value for name, value in form.items() if value != ""}
        if not isinstance(file := fields.pop("file", None), UploadFile):
            raise InputError("is missing; send it as a multipart form", "file")
        fields["outputs"] = [title for title in form.getlist("outputs") if title != ""]
        try:
            fields["columns"] = json.loads(fields.get("columns", "{}"))
        except (ValueError, RecursionError):
            raise InputError('must be JSON, as in {"depth": "Tiefe"}', "columns") from None
        with user_input():
            return Upload(await file.read(), FileOptions(**fields))


TheUpload = Annotated[Upload, Depends(read_upload)]
