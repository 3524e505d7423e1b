"""The client as a wheel that pip can install, made from this installation's own copy of its code."""

import base64
import hashlib
import io
import zipfile
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).parents[1] / "client"
_ABOUT = "podium_client-1.dist-info"
_METADATA = {
    "METADATA": (
        "Metadata-Version: 2.1\nName: podium-client\nVersion: 1\n"
        "Summary: Take part in a Podium competition from Python or the command line\n"
        "Requires-Python: >=3.10\n"
    ),
    "WHEEL": "Wheel-Version: 1.0\nGenerator: podium\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "entry_points.txt": "[console_scripts]\npodium = podium_client.command:run\n",
}


@cache
def client_wheel() -> bytes:
    """The same bytes on every machine that has the same code."""
    members = {
        f"podium_client/{path.relative_to(_SOURCE).as_posix()}": path.read_bytes()
        for path in sorted(_SOURCE.rglob("*.py"))
    }
    members |= {f"{_ABOUT}/{name}": text.encode() for name, text in _METADATA.items()}
    record = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in members.items()]
    members[f"{_ABOUT}/RECORD"] = "".join([*record, f"{_ABOUT}/RECORD,,\n"]).encode()
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as wheel:
        for name, content in members.items():
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
