"""The connector that a command starts in the background. See `cortad.client.on_demand`."""

import sys
from contextlib import suppress

from filelock import Timeout

from cortad.client import Workspace, open_site
from cortad.client.workspace import SERVING
from cortad.config import Options
from cortad.connector import Connector, run_until_stopped
from cortad.errors import CortadError

IDLE_SECONDS = 3
"""Just long enough for the command that started it to ask for its run. The app is not left running unseen."""


def main() -> None:
    workspace = Workspace.here()
    try:
        # When two commands start one at the same moment, the other serves both.
        with suppress(Timeout, KeyboardInterrupt), workspace.lock(SERVING).acquire(timeout=1):
            connector = Connector(open_site(workspace), Options(**workspace.recall().options))
            run_until_stopped(connector.serve(start_app=False, idle_exit=IDLE_SECONDS))
    except CortadError as error:
        sys.exit(str(error))


main()
