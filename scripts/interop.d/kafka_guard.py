"""TLS and SASL in front of librdkafka's mock cluster, which has neither."""

import hashlib
import hmac
import os
import socket
import ssl
import struct
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path

from kafka_append_time import stamped
from kafka_transactions import fetch

FETCH, METADATA, FIND_COORDINATOR, HANDSHAKE, VERSIONS, AUTHENTICATE = 1, 3, 10, 17, 18, 36
UNSUPPORTED_VERSION, AUTHENTICATION_FAILED = 35, 58
MECHANISMS = [b"PLAIN", b"SCRAM-SHA-256", b"SCRAM-SHA-512", b"OAUTHBEARER"]

# Takes the client's messages, and gives each reply with whether it signs the client in.
Exchange = Generator[tuple[bytes, bool] | None, bytes, None]
Ask = Callable[[bytes], bytes]
# The versions of a request that the guard answers itself, and how, given the broker and its port.
Extra = tuple[tuple[int, int], Callable[[bytes, Ask, int], bytes]]


def sign_in(mechanism: bytes, user: str, password: str) -> Exchange:
    first = yield None
    if mechanism == b"PLAIN":
        yield (b"", True) if first.endswith(f"\0{user}\0{password}".encode()) else None
        return
    if mechanism == b"OAUTHBEARER":
        start, *pairs = first.removesuffix(b"\1\1").split(b"\1")
        wanted = {b"logicalCluster=lkc-1", f"auth=Bearer {password}.token".encode()}
        if start == b"n,," and set(pairs) == wanted:
            yield b"", True
        # As in RFC 7628, the reason comes first and the failure after the client's answer.
        yield b'{"status":"invalid_token"}', False
        yield None
        return
    digest, salt = f"sha{mechanism[-3:].decode()}", os.urandom(12)
    bare = first.split(b",", 2)[2]
    challenge = b"%bserver,s=%b,i=4096" % (bare.split(b",")[1], b64encode(salt))
    final, proof = (yield challenge, False).split(b",p=")
    salted = hashlib.pbkdf2_hmac(digest, password.encode(), salt, 4096)
    said = b",".join([bare, challenge, final])
    key = hmac.digest(salted, b"Client Key", digest)
    signature = hmac.digest(hashlib.new(digest, key).digest(), said, digest)
    is_right = bytes(a ^ b for a, b in zip(key, signature, strict=True)) == b64decode(proof)
    own = hmac.digest(hmac.digest(salted, b"Server Key", digest), said, digest)
    yield (b"v=" + b64encode(own), True) if is_right else None


def receive(stream: socket.socket) -> bytes:
    def exactly(count: int) -> bytes:
        data = b""
        while len(data) < count:
            part = stream.recv(count - len(data))
            if not part:
                raise ConnectionError
            data += part
        return data

    return exactly(int.from_bytes(exactly(4), "big"))


def send(stream: socket.socket, frame: bytes) -> None:
    stream.sendall(struct.pack(">i", len(frame)) + frame)


def converse(
    client: socket.socket,
    broker: socket.socket,
    ports: dict[int, int],
    extras: dict[int, Extra],
    *who: str,
) -> None:
    exchange, is_signed_in = sign_in(b"PLAIN", *who), False

    def ask(request: bytes) -> bytes:
        send(broker, request)
        return receive(broker)

    while True:
        request = receive(client)
        key, version, _, name_length = struct.unpack_from(">hhih", request)
        head, body = request[4:8], request[10 + name_length :]
        if key == VERSIONS and version > 0:
            send(client, head + struct.pack(">hi", UNSUPPORTED_VERSION, 0))
        elif key == VERSIONS:
            offered = {api: (a, b) for api, a, b in struct.iter_unpack(">hhh", ask(request)[10:])}
            # A broker refuses versions of Fetch before 10 for a topic that is set to zstd.
            offered |= {FETCH: (11, 11), HANDSHAKE: (1, 1), AUTHENTICATE: (0, 0)}
            offered |= {api: versions for api, (versions, _) in extras.items()}
            listed = b"".join(struct.pack(">hhh", api, *span) for api, span in offered.items())
            send(client, head + struct.pack(">hi", 0, len(offered)) + listed)
        elif key == HANDSHAKE:
            exchange = sign_in(body[2:], *who)
            next(exchange)
            listed = b"".join(struct.pack(">h", len(name)) + name for name in MECHANISMS)
            send(client, head + struct.pack(">hi", 0, len(MECHANISMS)) + listed)
        elif key == AUTHENTICATE:
            step = None if is_signed_in else exchange.send(body[4:])
            reply, is_signed_in = step or (b"", False)
            code = 0 if step else AUTHENTICATION_FAILED
            send(client, head + struct.pack(">hhi", code, -1, len(reply)) + reply)
        elif is_signed_in and key in extras:
            send(client, extras[key][1](request, ask, broker.getpeername()[1]))
        elif is_signed_in:
            reply = stamped(fetch(request, ask)) if key == FETCH else ask(request)
            for ends in ports.items() if key in (METADATA, FIND_COORDINATOR) else ():
                old, new = (b"127.0.0.1" + struct.pack(">i", port) for port in ends)
                reply = reply.replace(old, new)
            send(client, reply)
        else:
            return


def guard(
    brokers: list[int],
    certificate: Path,
    user: str,
    password: str,
    extras: dict[int, Extra] | None = None,
) -> int:
    """Listens once for each broker's port, and returns one of the new ports."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    listeners = {port: socket.create_server(("127.0.0.1", 0)) for port in brokers}
    ports: dict[int, int] = {port: own.getsockname()[1] for port, own in listeners.items()}

    def serve(plain: socket.socket, port: int) -> None:
        with (
            suppress(OSError),
            tls.wrap_socket(plain, server_side=True) as client,
            socket.create_connection(("127.0.0.1", port)) as broker,
        ):
            converse(client, broker, ports, extras or {}, user, password)

    def accept(port: int) -> None:
        while True:
            client, _ = listeners[port].accept()
            threading.Thread(target=serve, args=(client, port), daemon=True).start()

    for port in brokers:
        threading.Thread(target=accept, args=(port,), daemon=True).start()
    return ports[brokers[0]]
