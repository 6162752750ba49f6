"""Everything between the connector and the user's running app."""

from cortad.app.faults import AppFault
from cortad.app.launch import Launch, plan_launch
from cortad.app.running import App
from cortad.app.snapshots import changed_files, earlier_copy, snapshot

__all__ = ["App", "AppFault", "Launch", "changed_files", "earlier_copy", "plan_launch", "snapshot"]
