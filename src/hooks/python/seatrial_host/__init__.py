"""Runs the Python modules that a spec names, with the standard library alone. env/python/ is its other half."""
