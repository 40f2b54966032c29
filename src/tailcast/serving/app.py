"""The HTTP server. It only answers GET, and a request can only choose among what is held."""

import gc
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import replace

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from tailcast._support.jsonable import as_json
from tailcast.errors import Remedy, TailcastError
from tailcast.report import pages
from tailcast.report.layout import Alert, Page
from tailcast.serving import metrics
from tailcast.serving.board import board
from tailcast.serving.scheduler import Scheduler
from tailcast.serving.status import Status

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_HTML, _JSON = "text/html", "application/json"
_SWITCH_SECONDS = 0.001  # a request takes Python's lock from a refresh several times
_GC_OBJECTS = 20_000


def application(scheduler: Scheduler, title: str | None = None) -> Starlette:
    """Return the routes. Those that are not ``async`` do some work, and so run in threads."""

    def show_board(request: Request) -> Response:
        search = request.query_params.get("q", "").strip()
        page = board(
            scheduler.latest.snapshot, scheduler.schedule.every, title=title, search=search
        )
        return _response(page, _HTML)

    def show_series(request: Request) -> Response:
        name = request.path_params["name"] or request.query_params.get("name", "")
        status = scheduler.latest.snapshot.statuses.get(name)
        if not status:
            return PlainTextResponse("There is no such series.", 404, _HEADERS)
        return _response(_outlook(scheduler, status).html(), _HTML)

    def show_chances(_: Request) -> Response:
        return _response(as_json(scheduler.latest.snapshot), _JSON)

    async def show_metrics(_: Request) -> Response:
        return Response(scheduler.latest.metrics, 200, _HEADERS, metrics.CONTENT_TYPE)

    async def show_health(_: Request) -> Response:
        health = scheduler.latest.snapshot.health()
        return _response(as_json(health), _JSON, 200 if health["healthy"] else 503)

    compressed = [Middleware(GZipMiddleware, compresslevel=3)]
    routes = [
        Route("/", show_board, middleware=compressed),
        Route("/series/{name:path}", show_series, middleware=compressed),
        Route("/chances.json", show_chances, middleware=compressed),
        Route("/metrics", show_metrics),
        Route("/healthz", show_health),
    ]
    return Starlette(routes=routes)


def serve(
    scheduler: Scheduler, host: str, port: int, title: str | None, on_ready: Callable[[str], None]
) -> None:
    """Refresh and answer requests, until Ctrl-C or SIGTERM. ``on_ready`` gets the address."""
    is_v6 = ":" in host
    try:
        family = socket.AF_INET6 if is_v6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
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
        application(scheduler, title), log_level="warning", ws="none", timeout_graceful_shutdown=5
    )
    with listener, scheduler.running():
        on_ready(f"http://{f'[{host}]' if is_v6 else host}:{listener.getsockname()[1]}/")
        uvicorn.Server(settings).run([listener])


def _outlook(scheduler: Scheduler, status: Status) -> Page:
    stale = [Alert(f"Stale. {status.reason}")] if status.cause else []
    if not status.is_live:
        return Page(status.name, "There is no forecast.", stale)
    try:
        now = scheduler.outlook(status.name)
    except TailcastError as error:
        return Page(
            status.name,
            "There is no forecast.",
            [Alert(f"Stale. {scheduler.spell(error.message)}")],
        )
    page = pages.outlook_page(now, scheduler.schedule.max_age)
    tiers = [
        f"{risk.tier} is {now.answer.describe(risk.level)}" for risk in status.risks if risk.tier
    ]
    legend = [f"Its tiers: {'; '.join(tiers)}."] if tiers else []
    return replace(page, verdict=[*stale, *page.verdict, *legend]).titled(status.name)


def _response(text: str, kind: str, status: int = 200) -> Response:
    return Response(text.encode(errors="replace"), status, _HEADERS, kind)
