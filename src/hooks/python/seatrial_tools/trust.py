"""Has every TLS client trust the run's certificate authority, even one that brings its own bundle, as Stripe's does."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import wraps

TYPE_CHECKING = False  # Importing `typing` would slow each program's start.
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

# The run's certificate alone, and with the usual roots. Read now, since an agent may clear its environment.
CERTIFICATE = os.environ.get("SEATRIAL_CA_FILE", "")
BUNDLE = os.environ.get("SSL_CERT_FILE", "")


def patch_context(module: ModuleType) -> None:
    """Whatever roots a context is given, it gets ours too. Python's class and pyOpenSSL's have the same method."""
    context = getattr(module, "SSLContext", None) or getattr(module, "Context", None)
    if context is None:  # A module of the agent's own, with the same name.
        return
    load = context.load_verify_locations

    @wraps(load)
    def load_with_ours(self: object, *args: object, **kwargs: object) -> None:
        load(self, *args, **kwargs)
        with suppress(Exception):  # The agent may have removed the file, and its other connections must still work.
            load(self, CERTIFICATE)

    context.load_verify_locations = load_with_ours


def patch_certifi(module: ModuleType) -> None:
    """For clients whose TLS is not Python's, such as pycurl and curl_cffi, which are handed this path."""
    vars(module)["where"] = lambda: BUNDLE


PATCHES: dict[str, Callable[[ModuleType], None]] = {
    "ssl": patch_context,
    "OpenSSL.SSL": patch_context,
    "certifi": patch_certifi,
}
