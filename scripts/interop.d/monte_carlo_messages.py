"""Sends signed messages to the server at COUNTERSIGN_URL, which has the contract `shop`."""

import hmac
import json
import os
import random
import struct
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

URL = os.environ["COUNTERSIGN_URL"]
LETTERS = "ab '\"\\\n\t\x00\x7f\x85\xa0\xadé\u0301\u200b\u2028\u3000\ue000中🙂\U000e0001&=+%~*"


def send(message: dict[str, Any], secret: str = os.environ["WEBHOOK_SECRET"], **style: Any) -> int:
    signature = hmac.digest(secret.encode(), urlencode(message).encode(), "sha512").hex()
    headers = {"Content-Type": "application/json", "X-MCD-Signature": signature}
    body = json.dumps(message, **style).encode()
    try:
        with urlopen(Request(f"{URL}/api/webhooks/monte-carlo", body, headers)) as answer:
            return int(answer.status)
    except HTTPError as refusal:
        return refusal.code


def health() -> str:
    token = {"Authorization": f"Bearer {os.environ['COUNTERSIGN_ADMIN_TOKEN']}"}
    with urlopen(Request(f"{URL}/api/v1/contracts/shop", headers=token)) as answer:
        return str(json.load(answer)["health"]["state"])


def alert(status: str | None) -> dict[str, Any]:
    events = [{"table_name": "orders", "event_details": "It's 3.5 hours late"}]
    payload = {"incident_id": "1", "group_id": "shop:sales", "event_list": events}
    return {"type": "open_anomaly_incident", "payload": payload | {"alert_feedback": status}}


def text(dice: random.Random) -> str:
    return "".join(dice.choices(LETTERS, k=dice.randrange(6)))


def value(dice: random.Random, depth: int) -> Any:
    choices = [
        text(dice),
        dice.choice([None, True, False, -0.0, 1e16, 1e15, 1e-4, 1e-5, float("-inf")]),
        dice.randrange(-(10**25), 10**25),
        struct.unpack("d", dice.randbytes(8))[0],
    ]
    if depth:
        choices.append([value(dice, depth - 1) for _ in range(dice.randrange(4))])
        choices.append({text(dice): value(dice, depth - 1) for _ in range(dice.randrange(4))})
    return dice.choice(choices)


for status, state in [(None, "failing"), ("fixed", "unknown"), (None, "unknown")]:
    assert (send(alert(status)), health()) == (200, state), status
assert (send(alert("no_status"), "another secret"), health()) == (403, "unknown")
for status in ["no_status", "fixed"]:
    assert (send(alert(status)), health()) == (200, "failing"), status

for seed in range(300):
    dice = random.Random(seed)
    message = {text(dice): value(dice, 3) for _ in range(5)}
    assert send(message, ensure_ascii=seed % 2 == 0, indent=seed % 3 or None) == 200, message
