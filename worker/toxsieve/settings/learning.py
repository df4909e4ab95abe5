from typing import Annotated

from msgspec import Meta

from toxsieve.settings.broker import Topic
from toxsieve.settings.secrets import FROM_VARIABLE, SettingsWithSecrets


class FeedbackSettings(SettingsWithSecrets, frozen=True, kw_only=True):
    feedback_topic: Annotated[Topic, Meta(description="Topic of moderators' labels.")] = (
        "moderation-feedback"
    )


class LearningSettings(FeedbackSettings, frozen=True, kw_only=True):
    """What the workers and the trainer must agree on."""

    samples_topic: Annotated[
        Topic, Meta(description="Topic of comments sampled for the trainer.")
    ] = "toxicity-samples"
    sample_days: Annotated[
        float, Meta(gt=0, le=36_500, description="Days after which a sample expires.")
    ] = 14
    author_key: Annotated[
        str | None,
        Meta(
            description="The key for hashing authors, of 32 characters or more; unset, a random "
            f"one is kept in the registry. {FROM_VARIABLE}"
        ),
    ] = None
    author_key_file: Annotated[str | None, Meta(description="A file that holds it.")] = None
