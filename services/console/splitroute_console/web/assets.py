"""The files in `static/`, each named by its content so that browsers may keep it for ever."""

import hashlib
from pathlib import Path

from aiohttp import web

_FOLDER = Path(__file__).parent.parent / "static"
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Assets:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._files: dict[str, tuple[bytes, str]] = {}
        for file in _FOLDER.iterdir():
            body = file.read_bytes()
            self.names[file.name] = f"{file.stem}.{hashlib.sha256(body).hexdigest()[:12]}{file.suffix}"
            self._files[self.names[file.name]] = body, _TYPES[file.suffix]

    async def serve(self, request: web.Request) -> web.Response:
        if (file := self._files.get(request.match_info["name"])) is None:
            return web.Response(status=404)
        headers = {"Cache-Control": "public, max-age=31536000, immutable"}
        return web.Response(body=file[0], content_type=file[1], charset="utf-8", headers=headers)
