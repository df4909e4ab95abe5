"""Every setting of every command. Importing them all here lets one file hold them all."""

from toxsieve.settings.base import Settings
from toxsieve.settings.broker import BrokerSettings
from toxsieve.settings.http import HttpSettings
from toxsieve.settings.learning import FeedbackSettings, LearningSettings
from toxsieve.settings.logs import LogSettings
from toxsieve.settings.retrain import RetrainSettings
from toxsieve.settings.scoring import (
    CascadeSettings,
    Device,
    ExplainSettings,
    ModelSettings,
    RegistrySettings,
)
from toxsieve.settings.tables import ColumnSettings, LabelSettings, OutputSettings
from toxsieve.settings.worker import WorkerSettings

__all__ = [
    "BrokerSettings",
    "CascadeSettings",
    "ColumnSettings",
    "Device",
    "ExplainSettings",
    "FeedbackSettings",
    "HttpSettings",
    "LabelSettings",
    "LearningSettings",
    "LogSettings",
    "ModelSettings",
    "OutputSettings",
    "RegistrySettings",
    "RetrainSettings",
    "Settings",
    "WorkerSettings",
]
