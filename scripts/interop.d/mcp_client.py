"""Lists and calls the tools of the demo with the official client, old handshake and new."""

import asyncio
import json
import os
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def call(client: Any, tool: str, **arguments: object) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def ask(client: Any) -> None:
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["search", "contract", "health", "impact", "glossary"]
    assert all(tool.annotations.read_only_hint for tool in tools)

    found = await call(client, "search", query="daily revenue")
    assert found["contracts"][0]["id"] == "daily-revenue", found

    contract = await call(client, "contract", id="daily-revenue", fields="net_revenue")
    assert contract["owner"] == "finance-analytics", contract
    assert contract["fields"][0]["terms"] == ["net-revenue"], contract

    health = await call(client, "health", id="inventory")
    assert health["state"] == "failing" and health["failed_checks"], health

    impact = await call(client, "impact", id="orders", field="orders.coupon")
    assert [team["team"] for team in impact["teams"]] == ["fraud-ml", "marketing"], impact
    for field, is_reached in [("orders.coupon", False), ("orders.amount", True)]:
        impact = await call(client, "impact", id="orders", field=field)
        reached = [own["id"] for own in impact["contracts_downstream"]]
        assert ("customer-lifetime-value" in reached) == is_reached, impact

    term = await call(client, "glossary", term="net sales")
    assert term["name"] == "Net revenue" and term["uses"], term

    refused = await client.call_tool("contract", {"id": "no-such-contract"})
    assert refused.is_error and "search" in refused.content[0].text, refused


async def main() -> None:
    url = os.environ["COUNTERSIGN_URL"] + "/mcp"
    headers = {
        "Authorization": "Bearer " + os.environ["COUNTERSIGN_TOKEN"],
        # As a proxy passes it on.
        "Host": "contracts.example.com",
    }
    for mode in ["legacy", "auto"]:
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            await ask(client)
            print(f"Called every tool with protocol {client.protocol_version}")


asyncio.run(main())
