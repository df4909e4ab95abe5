from typing import Annotated, Literal

from msgspec import Meta

from toxsieve.settings.base import Settings

Device = Literal["auto", "cpu", "cuda"]
Explain = Annotated[
    bool, Meta(description="Add each sentence's scores; in the worker, to flagged verdicts.")
]


class RegistrySettings(Settings, frozen=True, kw_only=True):
    registry: Annotated[
        str | None,
        Meta(
            description="Folder or s3:// URL of snapshots. Without one, the bundled model scores, "
            "and the trainer keeps its snapshots in ./registry."
        ),
    ] = None


class ModelSettings(RegistrySettings, frozen=True, kw_only=True):
    device: Annotated[Device, Meta(description="Where models run: auto, cpu or cuda.")] = "auto"


class ExplainSettings(Settings, frozen=True, kw_only=True):
    explain: Explain = False


class CascadeSettings(Settings, frozen=True, kw_only=True):
    runtime: Annotated[
        str, Meta(description="What runs the networks: onnx, or torch with the train extra.")
    ] = "onnx"
    full_ensemble: Annotated[
        bool, Meta(description="Send every comment to every member, not only the unsure ones.")
    ] = False
    policy: Annotated[
        str | None, Meta(description="A TOML file of thresholds, by label and community.")
    ] = None
