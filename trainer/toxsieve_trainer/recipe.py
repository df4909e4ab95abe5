"""What to train and how: the keys of a recipe's TOML, their defaults and their limits."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from toxsieve.errors import SettingsError
from toxsieve.records import SUBTYPES
from toxsieve.settings.base import read_toml
from toxsieve.text.word_encoder import FEATURES

BUILT_IN = Path(__file__).parent / "recipes"

Share = Annotated[float, Meta(ge=0, le=1)]
OpenShare = Annotated[float, Meta(gt=0, lt=1)]
Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0)]
# A name becomes a file's name, and a row in tables that also have those excluded here.
MemberName = Annotated[str, Meta(pattern=r"^(?!(cascade|full_ensemble|first_stage)$)[a-z0-9_]+$")]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Stratum(Section, frozen=True, kw_only=True):
    """Rows that were sampled in one way."""

    keep: Share = 1.0
    weight: Positive = 1.0
    shift: float = 0.0
    validation_share: OpenShare | None = None
    natural_rate: OpenShare | None = None


class Source(Section, frozen=True, kw_only=True):
    """How to read the files whose name matches `file`."""

    file: str
    text: str
    # Without one, the rows are for teachers to label.
    label: str | None = None
    label_words: dict[str, Share] = {}
    toxic_means: list[str] = []
    stratum_column: str | None = None
    strata: dict[str, Stratum] = {}
    rest: Stratum = field(default_factory=Stratum)

    def __post_init__(self) -> None:
        if unknown := set(self.toxic_means) - set(SUBTYPES):
            raise ValueError(f"unknown subtypes {sorted(unknown)}; there are {list(SUBTYPES)}")
        if self.strata and not self.stratum_column:
            raise ValueError("strata need a stratum_column")
        if cased := [key for key in (*self.strata, *self.label_words) if key != key.casefold()]:
            raise ValueError(f"write {cased} in lower case; cells match in any case")


class Words(Section, frozen=True, kw_only=True):
    vectors: list[str] = []
    common_words: Annotated[int, Meta(ge=0)] = 100_000
    look_up_chain: bool = True
    features: list[str] = field(default_factory=lambda: list(FEATURES))

    def __post_init__(self) -> None:
        if unknown := set(self.features) - set(FEATURES):
            raise ValueError(f"unknown features {sorted(unknown)}; there are {list(FEATURES)}")


class PseudoLabels(Section, frozen=True, kw_only=True):
    method: Literal["confident", "weighted"] = "confident"
    confidence: Share = 0.9


class MemberRecipe(Section, frozen=True, kw_only=True, tag_field="kind"):
    window: Annotated[int, Meta(ge=8)] = 128
    serve: bool = True
    blend_weight: Positive | None = None
    # As a teacher it reads only texts of up to this many characters, to save time.
    teaches_up_to: Count | None = None


class Trained(MemberRecipe, frozen=True, kw_only=True):
    epochs: Positive = 3.0
    fewest_steps: Count = 1
    most_steps: Count | None = None
    batch_size: Count = 128
    learning_rate: Positive = 2e-3
    weight_decay: Annotated[float, Meta(ge=0)] = 0.01
    cycles: Count = 1
    ensembling: Literal["last", "predictions", "weights"] = "last"
    most_windows: Count = 2
    identity_weights: bool = False
    auxiliary_targets: bool = True
    harmless_per_toxic: Positive | None = None
    counterexamples: Amount = 0
    misspelled_copies: Amount = 0
    social_copies: Amount = 0
    padded_copies: Amount = 0
    teachers: dict[str, Positive] = {}
    taught_sentences: Amount = 0
    reworded_sentences: Amount = 0
    teacher_weight: Share = 0.5
    logit_weight: Share = 0.0


class Embedded(Trained, frozen=True, kw_only=True):
    """Reads fixed vectors: the recipe's word vectors, or the tables of `subwords_from`."""

    subwords_from: list[str] = []
    width: Count | None = None
    spatial_dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.3
    phrase_share: Share = 0.0


class Recurrent(Embedded, frozen=True, kw_only=True, tag="recurrent"):
    lstm: Count = 256
    gru: Count = 128


class Convolutional(Embedded, frozen=True, kw_only=True, tag="convolutional"):
    filters: Count = 64
    kernels: Annotated[list[Count], Meta(min_length=1)] = field(
        default_factory=lambda: [1, 2, 3, 5]
    )


class Ngrams(Trained, frozen=True, kw_only=True, tag="ngrams"):
    """A linear model of toxicity alone, over hashed word and character n-grams."""

    bits: Annotated[int, Meta(ge=8, le=24)] = 20
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.3
    window: Annotated[int, Meta(ge=8)] = 1_024
    learning_rate: Positive = 0.05


class Transformer(Trained, frozen=True, kw_only=True, tag="transformer"):
    model: str
    head: Literal["pooled", "classification"] = "pooled"
    dropout: Annotated[float, Meta(ge=0, lt=1)] | None = None
    batch_size: Count = 32
    learning_rate: Positive = 3e-5
    epochs: Positive = 1.0


class Inherited(Trained, frozen=True, kw_only=True, tag="inherited"):
    """Goes on training the bundled snapshot's member of the same name."""

    # Its word vectors learn at this times their spread times the rate of its other weights.
    vector_pace: Positive | None = None


class Classifier(MemberRecipe, frozen=True, kw_only=True, tag="classifier"):
    """An already trained classifier, used as it is."""

    model: str


AnyMember = Recurrent | Convolutional | Ngrams | Transformer | Inherited | Classifier


class Recipe(Section, frozen=True, kw_only=True):
    members: Annotated[dict[MemberName, AnyMember], Meta(min_length=1)]
    first_stage: list[str] = []
    languages: list[Annotated[str, Meta(pattern="^[a-z]{2,3}$")]] | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    validation_share: OpenShare = 0.1
    escalate_share: Share = 0.05
    block_precision: OpenShare = 0.9
    threshold: Literal["best_f1", "subsample", "out_of_fold"] = "subsample"
    folds: Annotated[int, Meta(ge=2)] = 5
    words: Words = field(default_factory=Words)
    pseudo_labels: PseudoLabels = field(default_factory=PseudoLabels)
    sources: list[Source] = []

    def __post_init__(self) -> None:
        if not self.served:
            raise ValueError("no member has serve = true")
        if unknown := set(self.first) - set(self.served):
            raise ValueError(f"first_stage names {sorted(unknown)}, which are not served members")
        if len({self.members[name].blend_weight is None for name in self.served}) > 1:
            raise ValueError("give every served member a blend_weight, or none")
        if self.threshold == "out_of_fold" and not isinstance(self.members[self.first[0]], Trained):
            raise ValueError("out_of_fold needs a first stage that is trained")
        try:
            if unknown := set(self.order) - self.members.keys():
                raise ValueError(f"the teachers {sorted(unknown)} are not members")
        except CycleError:
            raise ValueError("members teach each other in a circle") from None

    @property
    def served(self) -> list[str]:
        return [name for name, member in self.members.items() if member.serve]

    @property
    def first(self) -> list[str]:
        return self.first_stage or self.served[:1]

    @property
    def order(self) -> list[str]:
        """Teachers before their students."""
        needs = {name: teachers_of(member) for name, member in self.members.items()}
        return list(TopologicalSorter(needs).static_order())


def teachers_of(member: AnyMember) -> list[str]:
    return list(member.teachers) if isinstance(member, Trained) else []


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_recipe(name_or_path: str) -> Recipe:
    try:
        return msgspec.convert(_fields(name_or_path), Recipe)
    except msgspec.ValidationError as error:
        raise SettingsError(f"the recipe {name_or_path} is not valid: {error}") from None


def _fields(name_or_path: str) -> dict[str, Any]:
    names = built_in_names()
    path = BUILT_IN / f"{name_or_path}.toml" if name_or_path in names else Path(name_or_path)
    if not path.is_file():
        raise SettingsError(f"the recipe {path} is not a file, nor one of {', '.join(names)}")
    fields = read_toml(path)
    if (base := fields.pop("extends", None)) is None:
        return fields
    if base not in names:
        raise SettingsError(f"{path} extends {base!r}, which is not one of {', '.join(names)}")
    return _merge(_fields(base), fields)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merge(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
