"""Runs aiosmtpd on loopback. Prints its port, then writes one line of JSON for each mail.

Usage: sink.py FOLDER plain|starttls|tls
With TLS it takes FOLDER/cert.pem and FOLDER/key.pem, and wants a password.
"""

import asyncio
import email
import email.policy
import json
import logging
import ssl
import sys
import warnings
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult

folder, mode = sys.argv[1:]
logging.disable()
warnings.simplefilter("ignore")


def keep(record: dict[str, object]) -> None:
    with open(f"{folder}/mail.jsonl", "a") as file:
        file.write(json.dumps(record) + "\n")


class Handler:
    async def handle_RCPT(
        self, server: Any, session: Any, envelope: Any, address: str, options: Any
    ) -> str:
        if address.startswith("unknown@"):
            return "550 No such user"
        if address.startswith("gone@"):
            return "550 5.1.1 No such user"
        if address.startswith("limited@"):
            return "550 5.4.5 Daily sending limit exceeded"
        if address.startswith("capped@"):
            return "550 Domain has exceeded the max emails per hour"
        if address.startswith("quota@"):
            return f"550 <{address}> No such user"
        if address.startswith("full@"):
            return "452 Mailbox full"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        record = {
            "to": envelope.rcpt_tos,
            "headers": [[name, str(value)] for name, value in mail.items()],
            "text": mail.get_content().replace("\r\n", "\n"),
            "signed_in": bool(session.authenticated),
        }
        keep(record)
        return "250 OK"


def authenticate(server: Any, session: Any, envelope: Any, mechanism: str, given: Any) -> Any:
    known = (given.login, given.password) == (b"robot@example.com", b"p@ss/word")
    return AuthResult(success=known, handled=False)


async def main() -> None:
    context = None
    if mode != "plain":
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(f"{folder}/cert.pem", f"{folder}/key.pem")

    def session() -> Any:
        return SMTP(
            Handler(),
            hostname="sink.example",
            tls_context=context if mode == "starttls" else None,
            require_starttls=mode == "starttls",
            authenticator=authenticate,
            auth_required=mode != "plain",
            auth_require_tls=mode != "tls",
        )

    loop = asyncio.get_running_loop()
    server = await loop.create_server(
        session, "127.0.0.1", 0, ssl=context if mode == "tls" else None
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    # Ends with the test, which holds the other end of standard input.
    await loop.run_in_executor(None, sys.stdin.read)


asyncio.run(main())
