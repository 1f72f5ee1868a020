"""Joins the router's routes, and what is said of each, into an OpenAPI 3.1 document."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from splitroute_api.access.rules import PERMISSIONS, Access
from splitroute_api.bodies.decoding import BODY_BYTES_MAX
from splitroute_api.http.router import Endpoint
from splitroute_api.openapi import refusals, webhooks
from splitroute_api.openapi.bodies import body_schema
from splitroute_api.openapi.operation import Operation
from splitroute_api.openapi.routes import SECTIONS
from splitroute_api.openapi.shapes import TEXT, TRUE, Named, Schema, record
from splitroute_api.routes.webhook_secret import WEBHOOK_PATH

PREFIX = "/api/v1"
UNDESCRIBED = "Other"

_INTRODUCTION = f"""\
Splits, holds, releases and refunds a food-delivery marketplace's payments on Razorpay Route.

- Amounts are paise, as JSON integers. Times are RFC 3339.
- A success is `{{"success": true, "data": …}}`, and a refusal `{{"success": false, "errors": […]}}`.
- A body is a JSON object of at most {BODY_BYTES_MAX // 1024} KiB, unless it holds a file's rows.
- Text is trimmed, and a choice may be in any letter case. A body's unknown fields are refused, except at checkout.
- After a 503, wait for `Retry-After` and repeat the request.
- Later releases may add fields to answers, and codes to refusals.
"""
_BEARER = {"type": "http", "scheme": "bearer"}
_SCHEMES = {
    "apiKey": _BEARER | {"description": "The platform's key, with the scope named. It stays on your servers"},
    "staffToken": _BEARER | {"description": "A session's or personal token, of a role with the permission named"},
    **{
        f"{person}Token": _BEARER
        | {"bearerFormat": "JWT", "description": f"Signed by the platform. A {person} reaches only what is theirs"}
        for person in ("customer", "vendor", "driver")
    },
    "razorpaySignature": {
        "type": "apiKey",
        "in": "header",
        "name": "X-Razorpay-Signature",
        "description": "`X-Razorpay-Signature`: the body's HMAC-SHA256 under the webhook secret, in hex",
    },
}


def key_of(endpoint: Endpoint) -> str:
    return f"{endpoint.method} {endpoint.template.removeprefix(PREFIX)}"


def describe(endpoints: Iterable[Endpoint]) -> dict[str, Any]:
    """A route of which nothing is said is still listed, under `UNDESCRIBED`."""
    routes, paths = {key_of(endpoint): endpoint for endpoint in endpoints}, dict[str, Schema]()
    said = {key: (tag, operation) for tag, section in SECTIONS.items() for key, operation in section.items()}
    said |= {key: (UNDESCRIBED, Operation(re.sub(r"\W+", "_", key), key)) for key in routes if key not in said}
    for key, (tag, operation) in said.items():
        if endpoint := routes.get(key):
            paths.setdefault(endpoint.template, {})[endpoint.method.lower()] = _operation(endpoint, tag, operation)
    schemas: dict[str, Schema] = {}
    document: dict[str, Any] = _with_references(
        {
            "openapi": "3.1.0",
            "info": {"title": "splitroute", "version": version("splitroute"), "description": _INTRODUCTION},
            "servers": [{"url": "/"}],
            "tags": [{"name": tag} for tag in (*dict.fromkeys(tag for tag, _ in said.values()), webhooks.TAG)],
            "paths": paths | {WEBHOOK_PATH: webhooks.RECEIVER},
            "webhooks": webhooks.OUTGOING,
            "components": {"securitySchemes": _SCHEMES, "responses": refusals.responses()},
        },
        schemas,
    )
    document["components"]["schemas"] = dict(sorted(schemas.items()))
    return document


def _operation(endpoint: Endpoint, tag: str, said: Operation) -> Schema:
    access, in_path = endpoint.access, re.findall(r"\{(\w+)\}", endpoint.template)
    parameters = [_parameter(name, "path", said.parameters.get(name, TEXT)) for name in in_path]
    parameters += [_parameter(name, "query", of) for name, of in said.parameters.items() if name not in in_path]
    parameters += [_parameter(name, "header", schema) for name, schema in said.headers.items()]
    described = {
        "operationId": said.name,
        "tags": [tag],
        "summary": said.summary,
        "description": "\n\n".join(filter(None, _paragraphs(said, access))),
        "parameters": parameters,
        "requestBody": said.body and _body(body_schema(said.body), said.example),
    }
    return {name: value for name, value in described.items() if value} | {
        "security": _security(access),
        "responses": _successes(said) | _refusals(endpoint, said),
    }


def _paragraphs(said: Operation, access: Access) -> list[str]:
    codes = ", ".join(f"`{code}`" for code in said.refusals.split())
    roles = ", ".join(PERMISSIONS.get(access.permission or "", ()))
    return [said.description, codes and f"Among its refusals: {codes}.", roles and f"Staff roles: {roles}."]


def _security(access: Access) -> list[dict[str, list[str]]]:
    needs = {"apiKey": access.scope, "staffToken": access.permission}
    granted = [{scheme: [grant]} for scheme, grant in needs.items() if grant]
    return granted + [{f"{person}Token": []} for person in access.people]


def _parameter(name: str, place: str, schema: Schema) -> Schema:
    parameter = {"name": name, "in": place, "required": place == "path"}
    if "description" in schema:
        parameter["description"] = schema["description"]
    if "examples" in schema:
        parameter["example"] = schema["examples"][0]
    return parameter | {"schema": {key: of for key, of in schema.items() if key not in ("description", "examples")}}


def _body(schema: Schema, example: object) -> Schema:
    content = {"application/json": {"schema": schema, "example": example}}
    return {"required": bool(schema["required"]), "content": content}


def _successes(said: Operation) -> Schema:
    content: Schema = {kind: {} for kind in said.files}
    if said.answer:
        content = {"application/json": {"schema": record(success=TRUE, data=said.answer)}} | content
    meanings = {200: "Done", 202: "Accepted, and not yet done"}
    return {str(status): {"description": meanings[status], "content": content} for status in said.statuses}


def _refusals(endpoint: Endpoint, said: Operation) -> Schema:
    statuses = {500, 503, *map(refusals.status_of, said.refusals.split())}
    if not endpoint.access.public:
        statuses |= {401, 403}
    if endpoint.method != "GET":
        statuses |= {400, 404, 408, 409, 413, 422}
    if "{" in endpoint.template:
        statuses |= {404, 422}
    if said.parameters:
        statuses.add(422)
    return {str(s): {"$ref": f"#/components/responses/{refusals.name_of(s)}"} for s in sorted(statuses)}


def _with_references(value: Any, schemas: dict[str, Schema]) -> Any:
    """A copy, whose named schemas have moved to `schemas`."""
    if isinstance(value, list):
        return [_with_references(item, schemas) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _with_references(item, schemas) for key, item in value.items()}
    if not isinstance(value, Named):
        return copy
    if schemas.setdefault(value.name, copy) != copy:
        raise ValueError(f"two different schemas are named {value.name}")
    return {"$ref": f"#/components/schemas/{value.name}"}
