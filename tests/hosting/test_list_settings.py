"""A setting that is a list is typed with commas, and sent as a list or as the field repeated."""

import pytest
from django import forms

from competition.api.schemas import Input, with_settings
from competition.web.forms.settings import form_field
from scoring.metrics import Parameter
from scoring.settings import Setting

NUMBERS = Setting(name="numbers", type=tuple[float, ...], is_nullable=True, default=None, label="Numbers")
NAMES = Setting(name="names", type=tuple[str, ...], default=(), label="Names")


@with_settings({"numbers": NUMBERS, "names": NAMES})
class Body(Input):
    pass


@pytest.mark.parametrize("sent", [[0.1, 0.9], ["0.1", "0.9"], ["0.1, 0.9"], "0.1 0.9"])
def test_the_api_takes_numbers_in_a_list_repeated_or_with_commas(sent):
    assert Body(numbers=sent).numbers == (0.1, 0.9)


def test_the_api_never_splits_a_name_and_takes_an_empty_value_for_none():
    assert Body(names="a, b").names == ("a, b",)
    assert Body(names=[""], numbers=[""]).model_dump() == {"names": (), "numbers": ()}


def test_a_form_field_shows_what_it_reads():
    field = form_field(NUMBERS)
    assert field.clean(field.prepare_value([0.025, 1 / 8])) == (0.025, 0.125)
    assert not field.has_changed([0.1, 0.9], ".10,.90")
    assert field.has_changed([0.1, 0.9], "")
    assert form_field(NAMES).clean("log wage, hours") == ("log wage", "hours")
    for typed in ("0.1, x", "nan"):
        with pytest.raises(forms.ValidationError):
            field.clean(typed)


def test_a_flag_has_commas():
    parameter = Parameter(name="x", type=NUMBERS.type, label="", help="", default=(), check=lambda _: None)
    assert parameter.parse("0.1,0.9") == (0.1, 0.9)
    assert parameter.text([0.1, 0.9]) == "0.1, 0.9"
