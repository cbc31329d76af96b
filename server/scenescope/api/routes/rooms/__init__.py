"""The routes of the Rooms page."""

from fastapi import APIRouter

from scenescope.api.routes.rooms import editing, exports, shelves

router = APIRouter()
for topic in (shelves, editing, exports):
    router.include_router(topic.router)
