"""The HTTP server. It only answers GET, and a request can only choose among what is held."""

import gc
import re
import signal
import socket
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from tailcast._support.hosts import is_loopback
from tailcast._support.jsonable import as_json
from tailcast.errors import Message, Remedy, TailcastError
from tailcast.series.times.durations import duration
from tailcast.serving import board, metrics
from tailcast.serving.desk import Desk

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_HTML, _JSON = "text/html", "application/json"
_MOST_EVENTS = {_HTML: 500, _JSON: 10_000}
_ALLOW = Remedy("If it should be, start the server with {allow_host}.", allow_host=...)
_SWITCH_SECONDS = 0.001  # a request takes Python's lock from a refresh several times
_GC_OBJECTS = 20_000


def application(desk: Desk) -> Starlette:
    """Return the routes. Those that are not ``async`` do some work, and so run in threads."""
    exposition = lru_cache(1)(metrics.exposition)

    def page(request: Request, render: Callable[[board.View], str]) -> Response:
        """An open page asks again and again, and is sent anew only if the desk has changed."""
        view = board.View(desk.overview, desk.settings)
        if request.headers.get("If-None-Match") == view.version:
            return Response(None, 304, _HEADERS)
        return _response(render(view), _HTML)

    def show_board(request: Request) -> Response:
        return page(request, lambda view: view.board(request.query_params.get("q", "").strip()))

    def show_series(request: Request) -> Response:
        name = request.path_params["name"] or request.query_params.get("name", "")
        for rule, scheduler in desk.schedulers.items():
            status = scheduler.latest.statuses.get(name)
            if status and request.query_params.get("rule", rule) == rule:
                depth = request.scope["raw_path"].count(b"/") - 1
                break
        else:
            return PlainTextResponse("There is no such series.", 404, _HEADERS)
        return page(request, lambda view: view.series(status, scheduler, "../" * depth))

    def show_events(request: Request) -> Response:
        kind = _JSON if request.url.path.endswith(".json") else _HTML
        try:
            since = _since(request.query_params.get("since", ""))
        except TailcastError:
            return PlainTextResponse("Give since as 12h, or as 2026-01-05T09:00Z.", 400, _HEADERS)
        events = desk.ledger.events(since, _MOST_EVENTS[kind])
        if kind == _JSON:
            return _response(as_json({"events": events}), _JSON)
        return page(request, lambda view: view.events(events, len(events) == _MOST_EVENTS[kind]))

    def show_chances(_: Request) -> Response:
        return _response(as_json(desk.overview), _JSON)

    async def show_metrics(_: Request) -> Response:
        return Response(exposition(desk.overview), 200, _HEADERS, metrics.CONTENT_TYPE)

    async def show_health(_: Request) -> Response:
        health = desk.overview.health()
        return _response(as_json(health), _JSON, 200 if health["healthy"] else 503)

    async def show_life(_: Request) -> Response:
        return PlainTextResponse("It serves.", 200, _HEADERS)

    compressed = [Middleware(GZipMiddleware, compresslevel=3)]
    routes = [
        Route("/", show_board, middleware=compressed),
        Route("/series/{name:path}", show_series, middleware=compressed),
        Route("/events", show_events, middleware=compressed),
        Route("/events.json", show_events, middleware=compressed),
        Route("/chances.json", show_chances, middleware=compressed),
        Route("/metrics", show_metrics),
        Route("/healthz", show_health),
        Route("/livez", show_life),
    ]
    allowed = {name.lower() for name in desk.settings.allowed_hosts}
    refusal = desk.spell(Message("This name is not the board's.", _ALLOW))
    app = Starlette(routes=routes)
    if allowed or is_loopback(desk.settings.host):
        app.add_middleware(_only_for, allowed, refusal)
    return app


def _only_for(app: ASGIApp, allowed: Collection[str], refusal: str) -> ASGIApp:
    """Refuse other hosts' names, by which any web page could read a board on this machine."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        host = Request(scope).headers.get("host", "localhost").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if is_loopback(name) or name in allowed or host in allowed:
            await app(scope, receive, send)
        else:
            await PlainTextResponse(refusal, 421)(scope, receive, send)

    return guarded


def serve(desk: Desk, on_ready: Callable[[str], None]) -> None:
    """Refresh and answer requests, until Ctrl-C or SIGTERM. ``on_ready`` gets the address."""
    host, port = desk.settings.host, desk.settings.port
    is_v6 = ":" in host
    try:
        family = socket.AF_INET6 if is_v6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        desk.close()
        raise TailcastError(
            f"Cannot listen on {host}, port {port}: {error}.",
            Remedy("Choose another {port} or {host}.", port=..., host=...),
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(_GC_OBJECTS)  # a command that soon ends can leave its garbage; this cannot
    for ending in (signal.SIGINT, signal.SIGTERM):  # Uvicorn hands them on once it has stopped
        signal.signal(ending, lambda *_: sys.exit(0))
    settings = uvicorn.Config(
        application(desk),
        log_level="warning",
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=5,
    )
    with listener, desk.running():
        name = f"[{host}]" if is_v6 else host
        on_ready(f"http://{name}:{listener.getsockname()[1]}/")
        uvicorn.Server(settings).run([listener])


def _since(text: str) -> float:
    """Return a time in Unix seconds, from ISO 8601 or from how long ago it was."""
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(re.sub(r"(T\S+) ", r"\1+", text)).timestamp()  # + in a URL
    return time.time() - duration(text, "since").seconds if text else 0.0


def _response(text: str, kind: str, status: int = 200) -> Response:
    return Response(text.encode(errors="replace"), status, _HEADERS, kind)
