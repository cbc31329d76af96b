"""The routers, one to a topic, and what they are handed."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from scenescope.api.annotating import Desk
from scenescope.api.catalogue import Catalogue
from scenescope.api.derived import Derived
from scenescope.api.library import Library
from scenescope.api.messages import Preview


@dataclass(frozen=True)
class Services:
    library: Library
    previews: Derived[Preview]
    catalogue: Catalogue
    desk: Desk


async def _services(connection: HTTPConnection) -> Services:
    return connection.app.state.services


Context = Annotated[Services, Depends(_services)]
