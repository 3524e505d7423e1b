"""Making load on loopback, lightly enough to leave the cores to the site."""

import asyncio
import re
import subprocess
from dataclasses import dataclass
from typing import Self

BOUNDARY = "podium-benchmark"


def requests_per_second(url: str, *headers: str, seconds: int = 4) -> float:
    command = [
        "wrk",
        "-t1",
        "-c16",
        f"-d{seconds}s",
        *(part for header in headers for part in ("-H", header)),
        url,
    ]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in output or not (rate := re.search(r"Requests/sec:\s+([\d.]+)", output)):
        raise RuntimeError(output)
    return float(rate[1])


def multipart(content: bytes, filename: str = "predictions.csv") -> bytes:
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{filename}"\r\n\r\n'
    return head.encode() + content + f"\r\n--{BOUNDARY}--\r\n".encode()


@dataclass
class Connection:
    """One user's kept-alive connection."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    credentials: str

    @classmethod
    async def open(cls, port: int, credentials: str) -> Self:
        return cls(*await asyncio.open_connection("127.0.0.1", port), credentials)

    async def ask(self, path: str, upload: bytes = b"") -> bytes:
        """GET, or POST a `multipart` body. Any error ends the benchmark."""
        head = f"{'POST' if upload else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{self.credentials}\r\n"
        if upload:
            head += (
                f"Content-Type: multipart/form-data; boundary={BOUNDARY}\r\nContent-Length: {len(upload)}\r\n"
            )
        self.writer.write(f"{head}\r\n".encode())
        self.writer.write(upload)
        answer = await self.reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", answer, re.IGNORECASE)
        body = await self.reader.readexactly(int(length[1])) if length else b""
        if answer[9:10] != b"2":
            raise RuntimeError(f"{path}: {answer[:40]!r} {body[:300]!r}")
        return body
