"""An in-memory stand-in for Mattermost 6.6.1 or the newest, as strict as the real server, for tests and the demo."""

from adapters.sandbox.serving import Sandbox

__all__ = ["Sandbox"]
