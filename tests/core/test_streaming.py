import asyncio

from django.http import StreamingHttpResponse

from competition.config.gateway import Gateway


def chunks_sent(leave_after):
    gateway, sent = Gateway(), []
    gateway._respond = lambda *_: StreamingHttpResponse(b"x" for _ in range(200))

    async def download():
        messages = asyncio.Queue()
        messages.put_nowait({"type": "http.request"})

        async def send(message):
            sent.append(message.get("body", b""))
            if len(sent) == leave_after:
                messages.put_nowait({"type": "http.disconnect"})

        await gateway({"type": "http", "method": "GET", "path": "/", "headers": []}, messages.get, send)

    asyncio.run(download())
    return len(b"".join(sent))


def test_a_download_is_made_only_as_far_as_it_is_fetched(db):
    assert chunks_sent(leave_after=None) == 200
    assert chunks_sent(leave_after=5) < 10
