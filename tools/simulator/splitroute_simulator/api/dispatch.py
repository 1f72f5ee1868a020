"""The way of one request: authentication, routing, injected faults, then its handler."""

import base64
import hmac
from urllib.parse import parse_qs

import msgspec

from splitroute_simulator.api.call import Call
from splitroute_simulator.api.routes import HANDLERS, name_route
from splitroute_simulator.config import Config
from splitroute_simulator.faults import draw_fault
from splitroute_simulator.protocol import URL_NOT_FOUND, Refusal, Request, Response
from splitroute_simulator.world import World

_BAD_GATEWAY_PAGE = b"<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1></body></html>"


def dispatch(world: World, request: Request) -> Response:
    headers = {name.lower(): value for name, value in request.headers.items()}
    if refusal := _refuse_credentials(world.config, headers.get("authorization", "")):
        return refusal.response()
    path, _, query = request.target.partition("?")
    route, ids = name_route(request.method, path)
    if route not in HANDLERS:
        return Refusal(URL_NOT_FOUND).response()

    world.state.calls[route] = world.state.calls.get(route, 0) + 1
    fault = draw_fault(world.state.faults, route, world.random)
    if fault and (refusal := fault.refusal()):
        return refusal.response()

    call = Call(ids=ids, query=parse_qs(query), headers=headers, body=request.body, fault=fault)
    try:
        response = Response(200, msgspec.json.encode(HANDLERS[route](world, call)))
    except Refusal as refused:
        response = refused.response()

    if call.suffers("lose_reply"):
        return Response(502, _BAD_GATEWAY_PAGE, "text/html")
    if fault and call.suffers("hang"):
        response.delay_s = fault.seconds
    return response


def _refuse_credentials(config: Config, authorization: str) -> Refusal | None:
    scheme, _, encoded = authorization.partition(" ")
    try:
        key_id, colon, key_secret = base64.b64decode(encoded, validate=True).partition(b":")
    except ValueError:
        return Refusal("Authentication failed", status=401)
    if scheme != "Basic" or not colon:
        return Refusal("Authentication failed", status=401)
    if key_id != config.key_id.encode():
        return Refusal("The api key provided is invalid", status=401)
    if not hmac.compare_digest(key_secret, config.key_secret.encode()):
        return Refusal("The api secret provided is invalid", status=401)
    return None
