"""How the OpenAPI document describes a route that answers with a file."""

from typing import Any

_BINARY = {"schema": {"type": "string", "format": "binary"}}

FILE_ANSWER: dict[str, Any] = {
    "responses": {
        200: {
            "description": "The file",
            "content": {"text/csv": _BINARY, "application/octet-stream": _BINARY},
        }
    }
}
