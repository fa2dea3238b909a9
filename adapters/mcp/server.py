"""One HTTP exchange through the official SDK. There are no sessions, so a restart loses nothing."""

import json
from importlib.metadata import version
from typing import Any

import mcp.types as types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message, Receive, Scope

from adapters.mcp.calls import Listed, Revoked, Visitor

_VERSION = version("labquorum")


async def exchange(visitor: Visitor, scope: Scope, receive: Receive) -> list[Message]:
    """The response, as ASGI messages. The server is made for this visitor, and knows no other's tools.

    Raises `Revoked`, in time for the response to be a 401.
    """
    response: list[Message] = []
    revoked = False

    async def send(message: Message) -> None:
        response.append(message)

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(each) for each in visitor.tools])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        nonlocal revoked
        try:
            answer = await visitor.call(params.name, params.arguments or {})
        except Revoked:
            revoked = True
            return types.CallToolResult(content=[], is_error=True)
        # Some clients show their model only the text, and others only the structure.
        text = types.TextContent(type="text", text=json.dumps(answer.facts, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=answer.facts, is_error=answer.refused)

    server: Server[Any] = Server(
        "labquorum",
        version=_VERSION,
        title="LabQuorum",
        instructions=visitor.instructions,
        get_tool_input_schema={each.name: each.schema for each in visitor.tools}.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
    if revoked:
        raise Revoked
    return response


def _described(tool: Listed) -> types.Tool:
    # Unless it is told both of these, Codex asks a person before each write, and in `codex exec` there is none.
    harmless = types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
    hints = types.ToolAnnotations(read_only_hint=True) if tool.read_only else harmless
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)
