from decimal import Decimal

import pytest

from toxsieve.tables import parse_label

SPELLINGS = {
    1.0: ["1", "1.0", " TRUE ", "Yes", True, 1],
    0.0: ["0", "false", "no", "0e0", False, 0],
    0.25: ["0.25", "0,25", ".25", "2.5E-1", 0.25, Decimal("0.25")],
    None: ["", "  ", "-1", "-1.0", -1, None, float("nan")],
}


@pytest.mark.parametrize(
    ("cell", "label"), [(cell, label) for label, cells in SPELLINGS.items() for cell in cells]
)
def test_a_label_is_read_as_people_write_it(cell, label):
    assert parse_label(cell) == label


def test_extra_words_add_spellings_and_outrank_the_usual_ones():
    words = {"normal": 0.0, "2": 1.0, "1": 0.5}
    assert [parse_label(cell, words) for cell in ("Normal", "2", "1", "yes")] == [0, 1, 0.5, 1]


@pytest.mark.parametrize("cell", ["2", "-0.5", "1,5", 100, float("inf")])
def test_a_label_out_of_range_is_refused(cell):
    with pytest.raises(ValueError, match="outside the range 0 to 1"):
        parse_label(cell)


@pytest.mark.parametrize("cell", ["my secret", "nan", "n/a", "0_1", "1,000.5", ["my secret"]])
def test_anything_else_is_refused_without_being_quoted(cell):
    with pytest.raises(ValueError, match="a number from 0 to 1") as raised:
        parse_label(cell)
    assert "secret" not in str(raised.value)
