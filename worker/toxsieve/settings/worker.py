from toxsieve.settings.base import Settings


class WorkerSettings(Settings, frozen=True, kw_only=True):
    pass
