"""Score comments over HTTP, with our own API and with Perspective's."""

import argparse
import asyncio

from toxsieve.settings import (
    BrokerSettings,
    CascadeSettings,
    FeedbackSettings,
    HttpSettings,
    ModelSettings,
)


def configure(parser: argparse.ArgumentParser) -> None:
    for group in (HttpSettings, ModelSettings, CascadeSettings, BrokerSettings, FeedbackSettings):
        group.add_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = HttpSettings.resolve(arguments)
    settings.checked_key()
    model, cascade = ModelSettings.resolve(arguments), CascadeSettings.resolve(arguments)
    broker, feedback = BrokerSettings.resolve(arguments), FeedbackSettings.resolve(arguments)

    from toxsieve.http import serve
    from toxsieve.scoring import moderator_factory
    from toxsieve.scoring.live import LiveModel

    live = LiveModel(model.registry, moderator_factory(model, cascade))
    asyncio.run(serve(settings, live, broker, feedback.feedback_topic))
