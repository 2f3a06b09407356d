"""Drives `skillroute serve` with the official Python MCP client, in both lifecycles.

Behind the gateway are the protocol makers' filesystem server, on a scratch folder, and an HTTP server of each official
SDK on loopback. `official-client.sh` installs what this needs and runs it.
"""

import argparse
import asyncio
import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import ImageContent, TextContent

TOKEN = "tide-token-for-this-check"
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
SKILL = "---\nname: kiln\ndescription: Fire pottery in a kiln\n---\nHeat slowly.\n\nNever open it hot.\n"
LIFECYCLES = {"legacy": "2025-11-25", "auto": "2026-07-28"}


def check(what: str, holds: bool, seen: object) -> None:
    print(f"{'ok  ' if holds else 'FAIL'} {what}")
    if not holds:
        raise AssertionError(f"{what}: {seen}")


async def use(client: Client, tool: str, *, fails: bool = False, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    if bool(result.is_error) != fails:
        raise AssertionError(f"{tool} {arguments}: {result}")
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


async def drive_files(client: Client, files: Path, filesystem: StdioServerParameters) -> None:
    note = files / "note.txt"
    await use(client, "call", id="files/write_file", arguments={"path": str(note), "content": "만조 06:12"})
    check("a call writes a file", note.read_text(encoding="utf-8") == "만조 06:12", note)
    text = await use(client, "files__read_text_file", path=str(note))
    check("a pinned tool reads it back", text == "만조 06:12", text)
    text = await use(client, "search", query="create a new directory")
    check("a search finds a tool", "files/create_directory" in text and "files/read_media_file" not in text, text)

    async with Client(filesystem) as direct:
        originals = [tool for tool in (await direct.list_tools()).tools if tool.name != "move_file"]
    loaded = [json.loads(await use(client, "load", id=f"files/{tool.name}"))["inputSchema"] for tool in originals]
    same = len(loaded) > 5 and loaded == [tool.input_schema for tool in originals]
    check(f"{len(loaded)} schemas equal the server's own", same, loaded)

    (files / "chart.png").write_bytes(PICTURE)
    picture = {"id": "files/read_media_file", "arguments": {"path": str(files / "chart.png")}}
    image = (await client.call_tool("call", picture)).content[0]
    check("an image passes through", isinstance(image, ImageContent) and base64.b64decode(image.data) == PICTURE, image)
    text = await use(client, "call", fails=True, id="files/write_file", arguments={"path": 7})
    check("unfit arguments bring the schema", '"required":["path","content"]' in text, text)
    text = await use(client, "call", fails=True, id="files/get_file_info", arguments={"path": str(files / "absent")})
    check("a tool's error passes through", "ENOENT" in text, text)
    move = {"source": str(note), "destination": str(files / "moved.txt")}
    text = await use(client, "call", fails=True, id="files/move_file", arguments=move)
    check("a denied tool is not called", "denied" in text and note.exists(), text)


async def drive_http(client: Client) -> None:
    reports: list[float] = []

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        reports.append(progress)

    call = {"id": "tides/forecast_tide", "arguments": {"harbour": "Busan", "days": 3}}
    result = await client.call_tool("call", call, progress_callback=on_progress)
    check("an HTTP call returns", result.structured_content == {"result": "Busan: high water on 3 days"}, result)
    check("progress passes through", reports == [1, 2, 3], reports)
    text = await use(client, "call", fails=True, id="locked/forecast_tide")
    check("a 401 is reported by name", "`locked`" in text and "401" in text, text)
    text = await use(client, "call", id="stateless/moor", arguments={"harbour": " 부산"})
    check("a stateless server gets its headers", text == "moored at  부산", text)
    text = await use(client, "call", id="stateless/await_ebb")
    check("a call that needs only its state back is retried", text == "ebb after flood", text)
    text = await use(client, "call", id="tides/forecast_tide", arguments={"harbour": "Busan", "days": "2"})
    check("the server judges the arguments", "on 2 days" in text, text)
    text = await use(client, "call", fails=True, id="tides/forecast_tide", arguments={"harbour": "Busan"})
    check("its refusal brings the schema", '"required":["harbour","days"]' in text, text)

    first = int((await use(client, "call", id="buoy/sound")).split()[1])
    text = await use(client, "call", id="buoy/dive")
    check("a closed stream is resumed", text == "surfaced", text)
    text = await use(client, "call", id="buoy/cut")
    check("half an emoji is replaced", text == "wave \ufffd", text)
    await use(client, "call", id="buoy/end_session")
    text = await use(client, "call", id="buoy/sound")
    check("a call to an ended session runs once in a new one", text == f"sounding {first + 1}", text)
    await use(client, "call", id="buoy/grow")
    await asyncio.sleep(0.5)
    text = await use(client, "call", id="buoy/ring_bell")
    check("an announced tool is called", text == "rung", text)


def set_up(
    binary: Path, filesystem_script: Path, port: int, typescript_port: int, folder: Path
) -> tuple[StdioServerParameters, StdioServerParameters]:
    """Fills the scratch folder, and says how to start the gateway and the filesystem server."""
    files, skill = folder / "files", folder / "skills/kiln/SKILL.md"
    files.mkdir()
    skill.parent.mkdir(parents=True)
    skill.write_text(SKILL)
    filesystem = StdioServerParameters(command="node", args=[str(filesystem_script), str(files)])
    url = f"http://127.0.0.1:{port}/mcp"
    servers = {
        "files": {"command": filesystem.command, "args": filesystem.args, "excludeTools": ["move_file"]},
        "tides": {"url": url, "headers": {"Authorization": "Bearer ${TIDES_TOKEN}"}},
        "locked": {"url": url},
        "stateless": {"url": f"{url}?stateless", "headers": {"Authorization": "Bearer ${TIDES_TOKEN}"}},
        "buoy": {"url": f"http://127.0.0.1:{typescript_port}/mcp"},
    }
    (folder / "servers.json").write_text(json.dumps({"mcpServers": servers}))
    environment = {"HOME": str(folder), "TIDES_TOKEN": TOKEN}
    subprocess.run([binary, "build", "--index", "index", "skills"], cwd=folder, env=environment, check=True)
    (folder / "index/skillroute.toml").write_text('pin = ["files/read_text_file"]\n[gateway]\nwait_seconds = 30\n')
    arguments = ["serve", "--index", "index", "--servers", "servers.json"]
    return StdioServerParameters(command=str(binary), args=arguments, cwd=folder, env=environment), filesystem


async def drive(gateway: StdioServerParameters, filesystem: StdioServerParameters, folder: Path) -> None:
    for mode, revision in LIFECYCLES.items():
        async with Client(gateway, mode=mode, read_timeout_seconds=60) as client:
            check(f"the revision is {revision}", client.protocol_version == revision, client.protocol_version)
            names = [tool.name for tool in (await client.list_tools()).tools]
            check("the bridge is listed", names == ["search", "list", "load", "call", "files__read_text_file"], names)
            text = await use(client, "search", query="fire my pottery")
            check("a search finds a skill", "kiln" in text and "files/" not in text, text)
            text = await use(client, "load", id="kiln")
            check("the skill loads whole", SKILL in text, text)
            await drive_files(client, folder / "files", filesystem)
            await drive_http(client)
    stored = [path for path in (folder / "index").rglob("*") if path.is_file()]
    check("no stored file holds the token", all(TOKEN.encode() not in path.read_bytes() for path in stored), stored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("filesystem_script", type=Path)
    options = parser.parse_args()
    command = [sys.executable, str(Path(__file__).with_name("http_upstream.py"))]
    node = ["node", str(Path(__file__).with_name("http_upstream.mjs")), str(options.filesystem_script.resolve().parent)]
    with (
        subprocess.Popen(node, stdout=subprocess.PIPE) as typescript,
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "TIDES_TOKEN": TOKEN}) as upstream,
    ):
        try:
            assert upstream.stdout and typescript.stdout
            ports = int(upstream.stdout.readline()), int(typescript.stdout.readline())
            paths = options.binary.resolve(), options.filesystem_script.resolve()
            folder = Path(scratch).resolve()
            asyncio.run(drive(*set_up(*paths, *ports, folder), folder))
        finally:
            upstream.terminate()
            typescript.terminate()


if __name__ == "__main__":
    main()
