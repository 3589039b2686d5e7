"""Puts off parsing a bundle of root certificates until a TLS connection needs it.

httpx parses one three times for each client, which takes longer than all the rest of a forked trial. Most trials then
speak only plain HTTP, to the gateway.
"""

from __future__ import annotations

import os
import threading
from functools import wraps
from typing import TYPE_CHECKING

from .modules import Function, is_own

if TYPE_CHECKING:
    from ssl import SSLContext

# The methods of a context that use its roots.
USES = ("_wrap_socket", "_wrap_bio", "get_ca_certs", "cert_store_stats")
SYSTEM_FOLDERS = ("/etc/", "/usr/")
DUE = "_seatrial_bundles"


def defer_bundles() -> None:
    try:
        import ssl
    except ImportError:  # Python can be built without it.
        return
    load: Function = ssl.SSLContext.load_verify_locations
    lock = threading.RLock()

    @wraps(load)
    def load_later(self: SSLContext, cafile: object = None, capath: object = None, cadata: object = None) -> None:
        if not is_installed(cafile):
            load(self, cafile, capath, cadata)
            return
        vars(self).setdefault(DUE, []).append(cafile)
        if capath is not None or cadata is not None:
            load(self, None, capath, cadata)

    def after_loading(use: Function) -> Function:
        @wraps(use)
        def load_and_use(self: SSLContext, *args: object, **kwargs: object) -> object:
            with lock:
                for bundle in vars(self).get(DUE, []):
                    load(self, bundle)
                vars(self).pop(DUE, None)
            return use(self, *args, **kwargs)

        return load_and_use

    patches = {name: after_loading(getattr(ssl.SSLContext, name)) for name in USES}
    for name, patch in {**patches, "load_verify_locations": load_later}.items():
        setattr(ssl.SSLContext, name, patch)


def is_installed(file: object) -> bool:
    """Such a file is sound and stays where it is. Any other is read at once, so that its errors come at once too."""
    return isinstance(file, str) and (file.startswith(SYSTEM_FOLDERS) or not is_own(file)) and os.path.isfile(file)
