"""Passes PostgreSQL's protocol on, but for two settings and a plan that only Redshift has."""

import asyncio
import re
import struct
import sys

from stand_in import PORT, note

SETTINGS = {
    b"SET query_group": b"SET redshift.query_group",
    b"SET enable_case_sensitive_super": b"SET redshift.enable_case_sensitive_super",
}
PLAN = re.compile(rb"^EXPLAIN SELECT \* FROM ([^'\0]*)\0")
SECURE_SCAN = b"SELECT 'XN RLS SecureScan t' WHERE row_security_active('\\1')\0"


async def answers(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    while data := await source.read(65536):
        sink.write(data)
    sink.close()


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    source, server = await asyncio.open_connection(sys.argv[3], int(sys.argv[4]))
    answering = asyncio.create_task(answers(source, writer))
    # Only the first message has no byte for its kind.
    kind = b""
    try:
        while True:
            (length,) = struct.unpack("!I", await reader.readexactly(4))
            body = await reader.readexactly(length - 4)
            if kind == b"Q":
                note(sql=body[:-1].decode())
                for own, known in SETTINGS.items():
                    body = body.replace(own, known)
                body = PLAN.sub(SECURE_SCAN, body)
            server.write(kind + struct.pack("!I", len(body) + 4) + body)
            kind = await reader.readexactly(1)
    except (asyncio.IncompleteReadError, ConnectionError):
        server.close()
        await answering


async def main() -> None:
    await (await asyncio.start_server(relay, "127.0.0.1", PORT)).serve_forever()


asyncio.run(main())
