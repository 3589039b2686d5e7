"""Seatrial from Python: `run`, `probe` and `report` give what the commands print as JSON, as objects."""

from .api import probe, report, run
from .process import SeatrialError
from .reports import ProbeReport, Report, RunReport

__all__ = ["ProbeReport", "Report", "RunReport", "SeatrialError", "probe", "report", "run"]
