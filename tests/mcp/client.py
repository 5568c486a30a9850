"""Uses `rdpctl mcp` through the official client. Usage, in a folder with a job.json: client.py SCENARIO RDPCTL"""

import asyncio
import base64
import io
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from PIL import Image


class Tools:
    def __init__(self, session):
        self.session = session

    async def call(self, tool, arguments, is_error):
        result = await self.session.call_tool(tool, arguments)
        text = result.content[0].text
        print(tool, text)
        assert bool(result.is_error) == is_error, text
        return text, [Image.open(io.BytesIO(base64.b64decode(block.data))).size for block in result.content[1:]]

    async def use(self, tool, **arguments):
        return await self.call(tool, arguments, False)

    async def refusal(self, tool, **arguments):
        return (await self.call(tool, arguments, True))[0]

    async def listed(self):
        listed = {tool.name: tool for tool in (await self.session.list_tools()).tools}
        for tool in listed.values():
            assert_portable(tool.input_schema)
        return listed


def assert_portable(schema):
    """Gemini takes nothing else."""
    keywords = {"type", "description", "enum", "items", "properties", "required", "minimum", "maximum", "default"}
    assert set(schema) <= keywords, schema
    assert schema["type"] in ("string", "integer", "number", "boolean", "array", "object"), schema
    assert "enum" not in schema or (schema["type"] == "string" and all(map(bool, schema["enum"]))), schema
    assert ("items" in schema) == (schema["type"] == "array"), schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        assert_portable(inner)


async def without_hosts(tools):
    assert "remote_screenshot" in await tools.listed()
    for tool in ["rdp_status", "remote_screenshot"]:
        assert "set RDP_HOST" in await tools.refusal(tool)


async def with_the_environment(tools):
    assert (await tools.listed())["remote_click"].input_schema["properties"]["host"]["enum"] == ["desktop"]
    for tool, arguments in [("remote_click", {"x": 700, "y": 200}), ("remote_wait", {"seconds": 3})]:
        result = await tools.session.call_tool(tool, arguments)
        assert result.is_error or tool == "remote_click"
        while result.is_error:
            number = re.fullmatch(r"still_running: .* call=(\d+)\.", result.content[0].text)[1]
            result = await tools.session.call_tool("rdp_result", {"call": int(number)})
        assert result.content[1].type == "image"


async def over_stdio(tools):
    listed = await tools.listed()
    assert len(listed) == 15 and listed["remote_click"].input_schema["properties"]["host"]["enum"] == [
        "erp",
        "other",
        "stale",
    ]
    opened = await asyncio.gather(tools.use("rdp_connect", host="erp"), tools.use("remote_screenshot", host="other"))
    assert [sizes for _, sizes in opened] == [[(1280, 800)]] * 2
    assert (await tools.use("rdp_status"))[0] == "erp: connected\nother: connected\nstale: not connected"

    await tools.use("remote_click_text", host="erp", text="New invoice")
    await tools.use("remote_type", host="erp", text="Müller € 日本")
    assert "hidden" in (await tools.use("remote_type", host="erp", secret="login.password"))[0]
    items = (await tools.use("remote_read", host="erp"))[0]
    await tools.use(
        "remote_click", host="erp", mark=int(re.search(r'\[(\d+)\] button "Post"', items)[1]), wait_seconds=0.1
    )
    await tools.use("remote_wait", host="erp", text="Booked for")
    entries = [{"label": "Customer", "value": "Acme"}]
    assert "read each back" in (await tools.use("remote_fill_form", host="erp", entries=entries))[0]
    await tools.use("remote_move", host="erp", x=800, y=300)
    await tools.use("remote_scroll", host="erp", direction="down")
    await tools.use("remote_press", host="erp", keys="win")
    await tools.use("remote_click", host="other", x=700, y=200, button="right")

    assert "2" in await tools.refusal("remote_click_text", host="erp", text="Details")
    assert "nothing was typed" in await tools.refusal("remote_open_app", host="erp", name="calculator")
    assert "Nothing was done" in await tools.refusal("remote_click", host="erp")
    assert "not_allowed" in await tools.refusal("remote_press", host="erp", keys="win+l")
    assert "no tool" in await tools.refusal("run", host="erp", command="true")
    assert "no parameter" in await tools.refusal("rdp_connect", host="erp", password="x")
    assert "erp, other" in await tools.refusal("remote_screenshot", host="127.0.0.1")
    assert "not tried again" not in await tools.refusal("rdp_connect", host="stale")
    assert "not tried again" in await tools.refusal("rdp_connect", host="stale")
    await tools.use("rdp_disconnect", host="other")
    assert "other: not connected" in (await tools.use("rdp_status"))[0]


async def over_http(tools):
    listed = await tools.listed()
    assert {"run", "files_push", "element_click", "clipboard_get"} <= set(listed) and not {
        "connect",
        "viewer_start",
        "unlock",
    } & set(listed)
    assert "secret" not in listed["remote_type"].input_schema["properties"]
    assert '"stdout":"out\\n"' in (await tools.use("run", command="echo ran >>marks; echo out"))[0]
    await tools.use("files_push", local_path="in.txt", remote_path="in.txt")
    for path in ["../job.json", os.path.abspath("job.json"), "link"]:
        assert "stays inside" in await tools.refusal("files_push", local_path=path, remote_path="out")
    assert "no secret" in await tools.refusal("keyboard_type_secret", name="login.password")
    assert (await tools.use("screenshot", max_width=320))[1] == [(320, 200)]
    assert (await tools.use("mouse_click", x=800, y=300))[1] == [(640, 400)]


def status_of(url, headers):
    try:
        return (
            urllib.request.build_opener(urllib.request.ProxyHandler({}))
            .open(urllib.request.Request(url, b"{}", headers))
            .status
        )
    except urllib.error.HTTPError as error:
        return error.code


async def play(transport, scenario):
    async with transport as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        await scenario(Tools(session))


arguments = ["mcp", "--job", "job.json"]
if sys.argv[1] == "stdio":
    server = StdioServerParameters(
        command=sys.argv[2], args=[*arguments, "--allow-secret", "login"], env=dict(os.environ)
    )
    asyncio.run(play(stdio_client(server), over_stdio))
elif sys.argv[1] == "unconfigured":
    no_host = {name: value for name, value in os.environ.items() if name != "RDP_HOST"}
    for flags, env, scenario in [
        ([], no_host, without_hosts),
        (["--answer-within", "1s"], os.environ, with_the_environment),
    ]:
        asyncio.run(
            play(
                stdio_client(StdioServerParameters(command=sys.argv[2], args=["mcp", *flags], env=dict(env))), scenario
            )
        )
else:
    arguments += ["--http", "0", "--all-tools", "--allow-commands", "--allow-files", "shared", "--scale", "0.5"]
    with subprocess.Popen([sys.argv[2], *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            url, token = (
                process.stderr.readline().split()[1],
                {"Authorization": f"Bearer {os.environ['RDP_MCP_TOKEN']}"},
            )
            refused = [
                {},
                {"Authorization": "Bearer wrong"},
                token | {"Origin": "http://other.test"},
                token | {"Host": "rebound.test"},
            ]
            assert [status_of(url, headers) for headers in refused] == [401, 401, 403, 403]
            asyncio.run(play(streamable_http_client(url, http_client=create_mcp_http_client(token)), over_http))
        finally:
            process.terminate()
    assert process.returncode == 0
