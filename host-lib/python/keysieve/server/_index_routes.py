"""HXT indexes over HTTP."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from keysieve.server._gate import GatedRoute, require
from keysieve.server._models import IndexInfo
from keysieve.server._routing import Binary, Name, TheService, consume, needs
from keysieve.server._tokens import Right

router = APIRouter(prefix="/v1/indexes", route_class=GatedRoute, tags=["HXT indexes"])


@router.put("/{name}", status_code=204, **needs(Right.ADD, body="An HXT index", streams=True))
async def put_index(
    name: Name,
    request: Request,
    service: TheService,
    replace: Annotated[bool, Query(description="Needs the right to delete as well")] = False,
) -> None:
    """Check and store an index."""
    if replace:
        require(request, Right.DELETE)
    await consume(request, lambda chunks: service.indexes.put(name, chunks, replace=replace))


@router.post("/{name}/exchange", response_class=Binary, **needs(Right.SEARCH, body="A request"))
async def query_index(name: Name, request: Request, service: TheService) -> Binary:
    """One round of a search. The server keeps nothing between rounds."""
    return Binary(await run_in_threadpool(service.indexes.exchange, name, await request.body()))


@router.post("/{name}/verify", **needs(Right.SEARCH))
def verify_index(name: Name, service: TheService) -> IndexInfo:
    """Read every byte, and give what the index shows without a key."""
    return IndexInfo.model_validate(service.indexes.verify(name))


@router.delete("/{name}", status_code=204, **needs(Right.DELETE))
def remove_index(name: Name, service: TheService) -> None:
    """Erase an index."""
    service.indexes.remove(name)
