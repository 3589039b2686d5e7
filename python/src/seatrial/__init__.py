"""Seatrial from Python: `run`, `probe` and `report`, and the types of what a spec's Python functions get."""

from .api import probe, report, run
from .contexts import AgentContext, AsyncCheckContext, CheckContext, MonitoredMessage, ScriptRequest, ServiceContext
from .process import SeatrialError
from .reports import ProbeReport, Report, RunReport

__all__ = [
    "AgentContext",
    "AsyncCheckContext",
    "CheckContext",
    "MonitoredMessage",
    "ProbeReport",
    "Report",
    "RunReport",
    "ScriptRequest",
    "SeatrialError",
    "ServiceContext",
    "probe",
    "report",
    "run",
]
