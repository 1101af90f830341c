"""The ASGI application: the routes, the gate in front of them, and the server's own pages."""

import functools
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from keysieve._native import lib, text
from keysieve.server import _index_routes, _standing_routes, _store_routes
from keysieve.server._gate import Gate, GatedRoute, Limits, refuse
from keysieve.server._models import Health
from keysieve.server._routing import Activity, TheService, needs
from keysieve.server._service import Service
from keysieve.server._tokens import Right, Tokens

_DESCRIPTION = """\
Search over encrypted logs and mail. Secret keys and plaintext never come here.

An operation needs a token with any one of its `x-rights`. The body of one marked `x-streams` is
limited by `--max-upload`, and any other by `--max-message`.
"""

router = APIRouter(route_class=GatedRoute, tags=["operation"])


@router.get("/health", **needs())
def health(service: TheService) -> Health:
    """A degraded server still gives every answer, from its CPU."""
    return Health(status="degraded" if service.card.is_lost() else "ok")


@router.get("/metrics", response_class=Response, **needs(Right.METRICS))
def metrics(service: TheService) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/openapi.json", **needs())
def openapi(request: Request) -> dict[str, Any]:
    """This description."""
    return _describe(request.app)


@functools.cache
def _describe(app: FastAPI) -> dict[str, Any]:
    description = app.openapi()
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return description


def create_app(service: Service, tokens: Tokens | None, limits: Limits) -> FastAPI:
    app = FastAPI(
        title="keysieve",
        version=text(lib.ks_version()),
        description=_DESCRIPTION,
        openapi_url=None,  # ours is gated, and the pages that FastAPI adds load outside scripts
        redirect_slashes=False,
        exception_handlers={HTTPException: refuse},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    app.state.gate = Gate(tokens, limits, service.metrics)
    app.state.activity = Activity()
    for routes in (_store_routes.router, _standing_routes.router, _index_routes.router, router):
        app.include_router(routes)
    return app
