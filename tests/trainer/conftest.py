"""Tiny real models, vectors and data, and the trainer run on them."""

import subprocess
import sys

import msgspec
import pytest
import torch
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

from tests.support import corpus
from tests.support.worker import TOXSIEVE, default_environment
from toxsieve.settings import ColumnSettings, LabelSettings
from toxsieve_trainer.data.load import Loader
from toxsieve_trainer.data.split import split
from toxsieve_trainer.recipe import Recipe
from toxsieve_trainer.train import train


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("trainer")


@pytest.fixture(scope="session")
def data(folder):
    """`insult` marks one of the gloomy words and is often unknown; `muslim` stands for a group."""
    lines = [
        (text, toxic, int("mud" in text.lower()) if number % 2 else "", int("river" in text))
        for number, (text, toxic) in enumerate(corpus.rows(900, seed=1))
    ]
    return corpus.write_csv(folder / "data.csv", ["text", "label", "insult", "muslim"], lines)


@pytest.fixture(scope="session")
def load():
    def load(*paths, sources=(), **flags):
        text_column = flags.pop("text_column", None)
        loader = Loader(ColumnSettings(text_column=text_column), LabelSettings(**flags), sources)
        return loader.labelled(paths)

    return load


@pytest.fixture(scope="session")
def vector_files(folder):
    (folder / "glove.txt").write_text(corpus.glove_text(corpus.vectors(12, seed=1)))
    (folder / "word2vec.bin").write_bytes(corpus.word2vec_binary(corpus.vectors(8, seed=2)))
    return [str(folder / "glove.txt"), str(folder / "word2vec.bin")]


@pytest.fixture(scope="session")
def tiny_bert(folder):
    """An untrained classifier with toxic-bert's way of naming outputs."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *corpus.WORDS]
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.2,
        id2label={0: "identity_hate", 1: "other", 2: "toxic"},
        problem_type="multi_label_classification",
    )
    BertForSequenceClassification(config).save_pretrained(folder / "bert")
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder / "bert")
    return str(folder / "bert")


@pytest.fixture
def run_training(data, load, vector_files, tmp_path):
    def run_training(members, unlabelled=(), checkpoints="checkpoints", **fields):
        fields = {"members": members, "words": {"vectors": vector_files}, **fields}
        recipe = msgspec.convert(fields, Recipe)
        return train(
            recipe,
            *split(load(data), recipe.validation_share),
            unlabelled=unlabelled,
            checkpoints=tmp_path / checkpoints,
            device=torch.device("cpu"),
        )

    return run_training


@pytest.fixture(scope="session")
def trainer():
    """Runs the installed command, offline."""

    def trainer(*arguments, cwd=None, status=0):
        done = subprocess.run(
            [TOXSIEVE.with_name("trainer"), *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=cwd,
            env=default_environment() | {"HF_HUB_OFFLINE": "1"},
        )
        sys.stderr.write(done.stderr)
        assert done.returncode == status
        assert "Traceback" not in done.stderr
        return done

    return trainer
