"""Faults that a user can mend. Each message is one line that names the cause."""


class ToxsieveError(Exception):
    """Commands print the message and exit with status 1."""


class SettingsError(ToxsieveError):
    """A flag, variable, settings file or recipe is wrong."""


class InputError(ToxsieveError):
    """A file or a value handed to us cannot be used."""


class SnapshotError(ToxsieveError):
    """A registry or a snapshot is missing or damaged."""


class BrokerError(ToxsieveError):
    """Kafka cannot be reached, or refuses what the worker needs."""
