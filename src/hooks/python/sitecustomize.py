"""Python imports this as it starts, since Seatrial puts this folder first on PYTHONPATH.

It loads the hooks, and then the `sitecustomize` that it hides, if there is one.
"""

import os
import sys
from importlib.machinery import PathFinder

import seatrial_tools.imports


def run_hidden_module() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        from importlib.util import module_from_spec  # Slow to import, and seldom needed.

        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


seatrial_tools.imports.watch()
run_hidden_module()
