import os
import time
from typing import cast

from django.conf import settings
from django.core.asgi import get_asgi_application

from cortad_site.inner_calls import Application, Message, Receive, Send

os.environ["DJANGO_SETTINGS_MODULE"] = "cortad_site.settings"
_django = get_asgi_application()

# These need the models loaded.
from cortad_site.holding import Holding  # noqa: E402
from cortad_site.mcp import Mcp  # noqa: E402
from cortad_site.request_limits import Limited  # noqa: E402


class NotingActivity:
    """Touches the file that `serve --idle-exit` watches, at most once a second."""

    def __init__(self, inner: Application) -> None:
        self._inner = inner
        self._touched = 0.0

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if time.monotonic() - self._touched > 1:
            self._touched = time.monotonic()
            settings.ACTIVITY_FILE.touch()
        await self._inner(scope, receive, send)


application = Limited(NotingActivity(Mcp(Holding(cast(Application, _django)))))
