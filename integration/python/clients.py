"""Has the Python SDK or fastmcp sign in, list the tools, call one, meet a limit and carry on, all in
one session. It prints the authorization URL, and each step's text."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from urllib.parse import parse_qs

name, url, callback = sys.argv[1:]


async def show(address):
    print(address, flush=True)


@asynccontextmanager
async def sdk():
    import httpx
    from mcp import ClientSession
    from mcp.client.auth import OAuthClientProvider
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared.auth import OAuthClientMetadata

    class Memory:
        tokens = client = None

        async def get_tokens(self):
            return self.tokens

        async def set_tokens(self, tokens):
            self.tokens = tokens

        async def get_client_info(self):
            return self.client

        async def set_client_info(self, client):
            self.client = client

    async def read_callback():
        query = parse_qs(input())
        return query["code"][0], query["state"][0]

    metadata = OAuthClientMetadata(client_name=name, redirect_uris=[callback])
    auth = OAuthClientProvider(url, metadata, Memory(), show, read_callback)
    async with (
        httpx.AsyncClient(auth=auth, timeout=60) as http,
        streamable_http_client(url, http_client=http) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        yield (await session.list_tools()).tools, session.call_tool


@asynccontextmanager
async def fastmcp():
    from fastmcp import Client
    from fastmcp.client.auth import OAuth

    class WithoutBrowser(OAuth):
        redirect_handler = staticmethod(show)

    async with Client(url, auth=WithoutBrowser(url, callback_port=int(callback))) as client:
        yield await client.list_tools(), lambda tool, arguments: client.call_tool(tool, arguments, raise_on_error=False)


async def main():
    async with {"sdk": sdk, "fastmcp": fastmcp}[name]() as (tools, call):
        print("tools:", *(tool.name for tool in tools))
        for step, tool, arguments in json.loads(os.environ["STEPS"]):
            print(f"{step}:", (await call(tool, arguments)).content[0].text)


asyncio.run(main())
