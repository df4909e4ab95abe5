"""Every kind of member, trained for real and then served."""

import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
import torch

from tests.support import corpus
from toxsieve import Moderator
from toxsieve.errors import SettingsError, SnapshotError
from toxsieve.scoring.members import Members
from toxsieve.scoring.onnx_runtime import OnnxRuntime
from toxsieve.snapshot.folder import BUNDLED, Snapshot
from toxsieve_trainer import recipe
from toxsieve_trainer.data.load import examples_from
from toxsieve_trainer.data.pseudo_labels import unseen
from toxsieve_trainer.export.member import INT8_TOLERANCE, check, export, restore
from toxsieve_trainer.fit import loop
from toxsieve_trainer.fit.checkpoint import Checkpoint
from toxsieve_trainer.fit.loss import Loss, identity_weights
from toxsieve_trainer.fit.networks import HEADS
from toxsieve_trainer.fit.opinions import opinion
from toxsieve_trainer.fit.schedule import draw_chances, ends_cycle, learning_rate, plan_batches
from toxsieve_trainer.fit.start import start_classifier

CPU = torch.device("cpu")
QUICK = {"epochs": 6, "batch_size": 32, "learning_rate": 0.02}
RECURRENT = {"kind": "recurrent", "lstm": 8, "gru": 4, "spatial_dropout": 0.1, **QUICK}
CONVOLUTIONAL = {"kind": "convolutional", "filters": 8, "kernels": [1, 2], **QUICK}
TEXTS, TOXIC = map(list, zip(*corpus.rows(100, seed=2), strict=True))


def accuracy(snapshot, **options):
    verdicts = Moderator(snapshot, **options).score(TEXTS)
    return np.mean([v["flagged"] == toxic for v, toxic in zip(verdicts, TOXIC, strict=True)])


@pytest.mark.parametrize(
    "member",
    [
        RECURRENT | {"cycles": 2, "ensembling": "predictions", "identity_weights": True},
        RECURRENT
        | {
            "subwords_from": ...,
            "width": 8,
            "phrase_share": 0.5,
            "cycles": 2,
            "ensembling": "weights",
        },
        CONVOLUTIONAL | {"misspelled_copies": 100, "padded_copies": 100},
        QUICK | {"kind": "transformer", "model": ..., "learning_rate": 5e-3},
        QUICK
        | {
            "kind": "transformer",
            "model": ...,
            "learning_rate": 5e-3,
            "head": "classification",
            "epochs": 12,
        },
    ],
    ids=["words", "subwords", "convolutional", "pooled", "classification"],
)
def test_a_member_learns_and_is_served_the_same_in_any_batch(run_training, tiny_bert, member):
    named = {"model": tiny_bert, "subwords_from": [tiny_bert, tiny_bert]}
    snapshot = run_training({"only": {k: named[k] if v is ... else v for k, v in member.items()}})
    assert accuracy(snapshot) > 0.9
    assert str(Path(tiny_bert).parent) not in repr(snapshot.manifest) + repr(snapshot.files)

    moderator = Moderator(snapshot)
    texts = ["Mud.", "©", "near " * 400 + "fog", *TEXTS[:5]]
    for text, together in zip(texts, moderator.score(texts), strict=True):
        assert list(together["scores"]) == ["toxicity", "insult"]
        assert together["stage"] == "first"
        assert moderator.score(text)[0]["scores"] == pytest.approx(together["scores"], abs=1e-3)

    served = Members(
        snapshot.manifest.members, snapshot.files, OnnxRuntime("cpu"), ["only"]
    ).logits(["only"], texts)
    restored = restore(snapshot, "only").predict(texts, CPU, mixed=False)
    assert np.nanmean(np.abs(served["only"] - restored)) < 0.1


def test_members_share_their_vectors_and_are_blended(run_training):
    voters = RECURRENT | {"cycles": 3, "ensembling": "predictions"}
    snapshot = run_training({"small": CONVOLUTIONAL, "large": voters}, escalate_share=0.3)
    assert len([name for name in snapshot.files if name.startswith(("vectors", "encoder"))]) == 2
    assert {verdict["stage"] for verdict in Moderator(snapshot).score(TEXTS)} == {
        "first",
        "ensemble",
    }
    assert accuracy(snapshot) > 0.9
    heads = [voter.heads.weight for voter in restore(snapshot, "large").network.voters]
    assert len(heads) == 3
    assert not torch.equal(heads[0], heads[1])


def test_a_first_stage_can_blend_an_n_gram_member_that_knows_toxicity_alone(run_training):
    ngrams = {"kind": "ngrams", "bits": 12, "epochs": 6, "batch_size": 32}
    snapshot = run_training({"grams": ngrams, "cnn": CONVOLUTIONAL}, first_stage=["grams", "cnn"])
    first = snapshot.manifest.scoring.first
    assert {label: list(blend.weights) for label, blend in first.items()} == {
        "toxicity": ["grams", "cnn"],
        "insult": ["cnn"],
    }
    assert snapshot.manifest.training["validation"]["grams"]["auc"] > 0.95
    assert {verdict["stage"] for verdict in Moderator(snapshot).score(TEXTS)} == {"first"}


def test_a_teacher_scores_each_text_once_across_runs(tiny_bert, tmp_path):
    model, saved = start_classifier(recipe.Classifier(model=tiny_bert)), Checkpoint(tmp_path / "a")
    first = opinion(model, np.array(["fog", "the river", "fog"], object), saved, CPU)
    model.network.model.classifier.bias.data += 5
    second = opinion(model, np.array(["mud", "fog"], object), saved, CPU)
    assert first[0, 0] == first[2, 0] == second[1, 0] != first[1, 0]
    assert second[0, 0] == model.predict(["mud"], CPU)[0, 0]


def test_without_auxiliary_targets_no_subtype_is_made_up(run_training):
    snapshot = run_training({"only": CONVOLUTIONAL | {"auxiliary_targets": False}})
    assert Moderator(snapshot).labels == ("toxicity",)


def test_a_trained_classifier_is_read_by_its_outputs_names(tiny_bert):
    model = start_classifier(recipe.Classifier(model=tiny_bert))
    logits = model.predict(["fog"], CPU, mixed=False)[0]
    ids = torch.tensor([[2, *model.encoder.encode(["fog"]).ids, 3]])
    own = model.network.model(ids).logits[0].tolist()
    np.testing.assert_allclose(logits, [own[2], *[np.nan] * 4, own[0]], atol=1e-5)


def test_a_classifier_can_be_a_member_and_teach_a_label_that_the_data_lacks(
    run_training, tiny_bert
):
    student = CONVOLUTIONAL | {"teachers": {"ready": 1}, "teacher_weight": 0.2}
    snapshot = run_training(
        {"student": student, "ready": {"kind": "classifier", "model": tiny_bert}}
    )
    assert Moderator(snapshot).labels == ("toxicity", "insult", "identity_attack")
    assert accuracy(snapshot, full_ensemble=True) > 0.9


@pytest.mark.parametrize("method", ["confident", "weighted"])
def test_unlabelled_rows_are_added_but_never_a_labelled_text(run_training, data, load, method):
    known = load(data).texts.tolist()
    fresh = list({text for text, _ in corpus.rows(300, seed=3)} - set(known))
    unlabelled = unseen(fresh * 2 + known, load(data))
    assert unlabelled == fresh
    snapshot = run_training({"only": CONVOLUTIONAL}, unlabelled, pseudo_labels={"method": method})
    assert len(fresh) / 4 < snapshot.manifest.training["rows"]["pseudo_labelled"] <= len(fresh)
    assert accuracy(snapshot) > 0.9


def test_an_out_of_fold_threshold_trains_a_model_for_each_fold(run_training, tmp_path):
    snapshot = run_training({"only": CONVOLUTIONAL}, threshold="out_of_fold", folds=3)
    assert len(list((tmp_path / "checkpoints").iterdir())) == 4
    assert accuracy(snapshot) > 0.85


def test_a_stopped_run_resumes_to_the_same_weights(run_training, monkeypatch, caplog):
    members = {"only": RECURRENT | {"cycles": 2, "ensembling": "weights", "epochs": 2}}
    unbroken = run_training(members, checkpoints="unbroken")
    save = Checkpoint.save

    def save_and_stop(self, state):
        save(self, state)
        if state["done"] == 35:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(Checkpoint, "save", save_and_stop)
        run_training(members)
    caplog.set_level("INFO", "toxsieve_trainer")
    assert run_training(members).files == unbroken.files
    assert "resuming at step 35" in caplog.text
    assert run_training(members, seed=1).files != unbroken.files


def test_a_vector_pace_speeds_up_the_words_that_training_meets_and_no_others(data, load, tmp_path):
    bundled, rows = Snapshot.read(BUNDLED), load(data)
    start = restore(bundled, "recurrent").network.vectors.table

    def moved(pace):
        model = loop.fit(
            "recurrent",
            restore(bundled, "recurrent"),
            recipe.Inherited(most_steps=5, vector_pace=pace),
            rows,
            teacher=np.full((len(rows), HEADS - 1), np.nan, np.float32),
            checkpoint=Checkpoint(tmp_path / f"{pace}.pt"),
            device=CPU,
            seed=0,
        )
        return (model.network.vectors.table - start).abs().amax(dim=1)

    paced = moved(10)
    assert paced.max() > 20 * moved(None).max()
    assert paced.median() == 0


def test_a_model_that_cannot_be_had_stops_the_run_before_any_training(run_training, tmp_path):
    missing = {"kind": "transformer", "model": str(tmp_path / "no" / "model")}
    with pytest.raises(SettingsError, match="cannot load the model"):
        run_training({"first": CONVOLUTIONAL, "second": missing})
    assert not (tmp_path / "checkpoints").exists()


def test_a_model_without_its_tokeniser_is_refused(run_training, tiny_bert, tmp_path):
    bare = shutil.copytree(tiny_bert, tmp_path / "bare", ignore=shutil.ignore_patterns("tok*"))
    with pytest.raises(SettingsError, match="tokeniser's files are missing"):
        run_training({"only": {"kind": "transformer", "model": str(bare)}})


def test_a_transformer_that_int8_would_distort_is_served_in_fp32(tiny_bert):
    model = start_classifier(recipe.Classifier(model=tiny_bert))
    assert export("mild", model, TEXTS)[0].quantised
    # One huge activation, as large BERTs have, leaves the others no int8 steps.
    model.network.model.bert.embeddings.LayerNorm.bias.data[0] = 100
    for layer in model.network.model.bert.encoder.layer[0].attention.self.children():
        if isinstance(layer, torch.nn.Linear):
            layer.weight.data[:, 0] = 0
    model.network.model.bert.encoder.layer[0].attention.output.dense.bias.data[0] = -100
    model.network.model.classifier.weight.data *= 5
    assert not export("spiky", model, TEXTS)[0].quantised


@pytest.mark.parametrize("name", ["recurrent", "transformer"])
def test_the_bundled_graphs_match_torch_and_the_check_notices_when_not(name):
    bundled = Snapshot.read(BUNDLED)
    model, member = restore(bundled, name), bundled.manifest.members[name]
    texts = ["You are a fool.", "What a lovely morning for a walk by the river."]
    check(name, model, member, bundled.files, texts, INT8_TOLERANCE)
    model.network.heads.bias.data += 1
    with pytest.raises(SnapshotError, match="differs from torch"):
        check(name, model, member, bundled.files, texts, INT8_TOLERANCE)


@pytest.fixture
def four_rows():
    targets = np.full((4, HEADS - 1), np.nan, "f4")
    targets[:, 0] = [0, 0.75, 0.25, 1]
    targets[1, 2] = 1
    rows = examples_from(list("abcd"), targets, [recipe.Stratum()] * 4, representative=True)
    return replace(rows, identities={"muslim": np.array([0, 0, 1, 1], bool)})


def test_identity_weights(four_rows):
    assert identity_weights(four_rows) == pytest.approx(np.array([1, 2, 3, 2]) / 2)


def gradient(rows, teacher=np.nan, **member):
    logits = torch.zeros(4, HEADS, requires_grad=True)
    teacher = np.full((4, HEADS - 1), teacher, "f4")
    Loss.of(rows, recipe.Recurrent(**member), teacher)(logits, np.arange(4)).backward()
    return logits.grad.numpy()


def test_a_blank_label_teaches_nothing_and_the_soft_score_has_a_head(four_rows):
    slopes = gradient(four_rows)
    assert np.argwhere(slopes[:, 1:-1]).tolist() == [[1, 1]]
    assert slopes[:, 0] / slopes[0, 0] == pytest.approx([1, -1, 1, -1])
    assert slopes[:, -1] / slopes[0, -1] == pytest.approx([1, -0.5, 0.5, -1])
    assert not gradient(four_rows, auxiliary_targets=False)[:, 1:].any()
    weighted = gradient(four_rows, identity_weights=True)
    assert weighted[:, 0] / slopes[:, 0] == pytest.approx(identity_weights(four_rows))


def test_a_teacher_softens_labels_and_fills_blanks(four_rows):
    # The teacher says 0.75 of everything, and the student says 0.5.
    slopes = gradient(four_rows, teacher=np.log(3), teacher_weight=0.5)
    assert slopes[:, 0] * 4 == pytest.approx([0.125, -0.375, 0.125, -0.375])
    assert slopes[:, 2] / slopes[0, 2] == pytest.approx([1, 2, 1, 1])


def test_a_row_with_no_label_learns_from_its_teacher_alone(four_rows):
    four_rows.targets[0, 0] = np.nan
    slopes = gradient(four_rows, teacher=np.log(3), teacher_weight=0.1)
    assert slopes[0, 0] * 4 == pytest.approx(-0.25)
    assert not gradient(four_rows)[0].any()


def test_harmless_rows_can_be_drawn_less_often(four_rows):
    member = recipe.Recurrent(harmless_per_toxic=0.5)
    assert draw_chances(four_rows, member).tolist() == [0.5, 1, 0.5, 1]


def test_a_shift_explains_away_a_samples_extra_toxic_rows(four_rows):
    # Three toxic rows in four are just what even odds give when the sampling triples them.
    four_rows.targets[2, 0] = 1
    shifted = replace(four_rows, shift=np.full(4, np.log(3), "f4"))
    assert gradient(shifted)[:, 0].sum() == pytest.approx(0, abs=1e-6)


def test_the_rate_falls_to_nothing_by_each_cycles_end():
    member = recipe.Recurrent(cycles=3, learning_rate=1)
    ends = [step for step in range(100) if ends_cycle(step, 100, member)]
    assert ends == [33, 66, 99]
    assert max(learning_rate(step, 100, member) for step in ends) < 0.01
    assert min(learning_rate(step + 1, 100, member) for step in ends[:2]) > 0.99


def test_an_epoch_draws_rows_by_keep():
    keep = np.repeat(np.array([1, 0.25], "f4"), 2_000)
    member = recipe.Recurrent(epochs=4, batch_size=50)
    draws = np.bincount(np.concatenate(plan_batches(np.arange(4_000), keep, member, 0)))
    assert (draws[:2_000].mean(), draws[2_000:].mean()) == pytest.approx((4, 1), rel=0.08)
    assert (
        len(plan_batches(np.arange(4_000), keep, msgspec.structs.replace(member, most_steps=7), 0))
        == 7
    )
