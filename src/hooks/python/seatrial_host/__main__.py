"""Seatrial starts this with the project's interpreter, and talks to it on descriptor 3."""

import os
import sys

OLDEST = (3, 9)

if __name__ == "__main__":
    if sys.version_info < OLDEST:
        sys.exit(f"Seatrial needs Python 3.9 or later, and {sys.executable} is {sys.version.split()[0]}.")
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [
        os.path.dirname(here),
        *(path for path in sys.path if os.path.realpath(path) != os.path.realpath(here)),
    ]

    from seatrial_host.template import main

    main()
