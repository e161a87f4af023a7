"""The clinic's records."""

from gravida.clinic.models.accounts import LogEntry, Role, Token, User
from gravida.clinic.models.contacts import Contact
from gravida.clinic.models.pathway import LocalModel, Morning, Prediction, Visit
from gravida.clinic.models.readings import Import, Reading, UnreadRow
from gravida.clinic.models.service import Clinic, Team
from gravida.clinic.models.women import Ending, Pregnancy, Prescription, Woman

__all__ = [
    "Clinic",
    "Contact",
    "Ending",
    "Import",
    "LocalModel",
    "LogEntry",
    "Morning",
    "Prediction",
    "Pregnancy",
    "Prescription",
    "Reading",
    "Role",
    "Team",
    "Token",
    "UnreadRow",
    "User",
    "Visit",
    "Woman",
]
