"""One hook for each framework. `install` gets the module that imports.py waited for. It raises on a misfit."""
