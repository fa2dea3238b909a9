"""Uploading and fetching files."""

import mimetypes
from pathlib import PurePosixPath
from urllib.parse import quote

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException
from starlette.responses import Response

from adapters.sandbox.errors import ApiError, bad_url, found, require
from adapters.sandbox.model import File
from adapters.sandbox.permissions import reaches_post
from adapters.sandbox.routing import Call, Routes
from adapters.sandbox.wire import Json, is_id

routes = Routes()


@routes.add("POST /files", 201)
async def upload(call: Call) -> Json:
    if not call.state.settings["FileSettings.EnableFileAttachments"]:
        raise ApiError(501, "api.file.attachments.disabled.app_error", "File attachments are disabled.")
    channel_id, uploads, client_ids = await _uploads(call)
    if not is_id(channel_id):
        raise bad_url("channel_id")
    call.joined_channel(channel_id)
    if not all(name for name, _ in uploads):
        raise bad_url("filename")
    if any(len(content) > call.state.settings["FileSettings.MaxFileSize"] for _, content in uploads):
        raise ApiError(413, "api.file.upload_file.too_large_detailed.app_error", "The file is too large.")
    files = [
        File(user_id=call.user.id, name=PurePosixPath(name).name, mime_type=_mime_type(name), content=content)
        for name, content in uploads
    ]
    call.state.files.update({file.id: file for file in files})
    return {"file_infos": [file.wire() for file in files], "client_ids": client_ids}


@routes.add("GET /files/{file_id}")
def download(call: Call) -> Response:
    file = _readable(call)
    name = quote(file.name)
    headers = {"Content-Disposition": f"attachment;filename=\"{name}\"; filename*=UTF-8''{name}"}
    headers["X-Content-Type-Options"] = "nosniff"
    return Response(file.content, headers=headers, media_type=file.mime_type or "application/octet-stream")


@routes.add("GET /files/{file_id}/info")
def file_info(call: Call) -> Json:
    return _readable(call).wire()


@routes.add("GET /posts/{post_id}/files/info")
def files_of_post(call: Call) -> list[Json]:
    return [file.wire() for file in call.reachable_post(call.id("post_id")).files]


async def _uploads(call: Call) -> tuple[str, list[tuple[str, bytes]], list[str]]:
    """The channel, the files and the client's ids for them, from a form or from a body that is itself the file."""
    unreadable = ApiError(400, "api.file.upload_file.read_request.app_error", "The upload cannot be read.")
    if not call.body:
        raise unreadable
    if not call.request.headers.get("content-type", "").startswith("multipart/form-data"):
        return call.query("channel_id"), [(call.query("filename"), call.body)], []
    try:
        async with call.request.form() as form:
            parts = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
            uploads = [(part.filename or "", await part.read()) for part in parts]
            channel_id = str(form.get("channel_id") or call.query("channel_id"))
            return channel_id, uploads, [str(client_id) for client_id in form.getlist("client_ids")]
    except (MultiPartException, ValueError):
        raise unreadable from None


def _mime_type(name: str) -> str:
    kind = mimetypes.guess_type(name)[0] or ""
    return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind


def _readable(call: Call) -> File:
    match = call.state.files.get(call.id("file_id"))
    file = found(match if match and not match.delete_at else None, "app.file_info.get.app_error", "file")
    require(file.user_id == call.user.id or reaches_post(call.state, call.user, file.post_id))
    return file
