"""Serves the document and its page, to anyone. They are made when first asked for, away from the event loop."""

import asyncio
import hashlib
from functools import cache, partial

import msgspec
from aiohttp import web

from splitroute_api.http.router import Router

DOCUMENT_PATH, PAGE_PATH = "/api/openapi.json", "/api/docs"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def serve_description(app: web.Application, router: Router) -> None:
    @cache
    def making() -> asyncio.Future[dict[str, tuple[bytes, str]]]:
        return asyncio.ensure_future(asyncio.to_thread(_files, router))

    async def answer(content_type: str, request: web.Request) -> web.Response:
        body, digest = (await asyncio.shield(making()))[content_type]
        headers = {"ETag": f'"{digest}"', "Cache-Control": "no-cache", "Content-Security-Policy": _POLICY}
        if any(tag.value == digest for tag in request.if_none_match or ()):
            return web.Response(status=304, headers=headers)
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)

    app.router.add_get(DOCUMENT_PATH, partial(answer, "application/json"))
    app.router.add_get(PAGE_PATH, partial(answer, "text/html"))


def _files(router: Router) -> dict[str, tuple[bytes, str]]:
    from splitroute_api.openapi import document, page  # most replicas never need them

    described = document.describe(router.endpoints)
    bodies = {"application/json": msgspec.json.encode(described), "text/html": page.render(described).encode()}
    return {content_type: (body, hashlib.sha256(body).hexdigest()[:32]) for content_type, body in bodies.items()}
