import argparse

import pytest

from toxsieve.errors import SettingsError
from toxsieve.settings import CascadeSettings, ModelSettings


def resolve(group, *flags):
    parser = argparse.ArgumentParser()
    parser.add_argument("--config")
    group.add_flags(parser)
    return group.resolve(parser.parse_args(flags))


def test_a_flag_outranks_a_variable_which_outranks_the_file(tmp_path, monkeypatch):
    file = tmp_path / "toxsieve.toml"
    file.write_text('\ufeffregistry = "file"\r\nbrokers = "for another command"', encoding="utf-8")
    monkeypatch.setenv("TOXSIEVE_CONFIG", str(file))
    assert resolve(ModelSettings).registry == "file"
    monkeypatch.setenv("TOXSIEVE_REGISTRY", "variable")
    assert resolve(ModelSettings).registry == "variable"
    assert resolve(ModelSettings, "--registry=flag").registry == "flag"


def test_a_flag_can_turn_off_what_a_variable_turned_on(monkeypatch):
    monkeypatch.setenv("TOXSIEVE_FULL_ENSEMBLE", "true")
    assert resolve(CascadeSettings).full_ensemble
    assert not resolve(CascadeSettings, "--no-full-ensemble").full_ensemble


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('regsitry = "x"', "unknown settings: regsitry"),
        ('device = "gpu"', "device in .* is not valid"),
        ("device = ", "not valid TOML"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, content, cause):
    (file := tmp_path / "toxsieve.toml").write_text(content)
    with pytest.raises(SettingsError, match=cause):
        resolve(ModelSettings, f"--config={file}")
