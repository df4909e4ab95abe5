"""Every setting of every command. Importing them all here lets one file hold them all."""

from toxsieve.settings.base import Settings
from toxsieve.settings.scoring import CascadeSettings, Device, ModelSettings, RegistrySettings
from toxsieve.settings.tables import ColumnSettings, LabelSettings, OutputSettings
from toxsieve.settings.worker import WorkerSettings

__all__ = [
    "CascadeSettings",
    "ColumnSettings",
    "Device",
    "LabelSettings",
    "ModelSettings",
    "OutputSettings",
    "RegistrySettings",
    "Settings",
    "WorkerSettings",
]
