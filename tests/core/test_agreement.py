"""The seven contracts give the same idea the same name."""

import pytest

from shapewise_core.contract.operations import catalogue

SIZES = {"width", "height", "working_width", "working_height"}


def fields(message_type):
    return set(message_type.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize(
    ("name", "asked", "answered"),
    [
        ("train", {"dataset", "name", "method", "seed"}, {"model", "card"}),
        ("evaluate", {"dataset", "model", "split"}, {"model", "split", "notes"}),
    ],
)
def test_every_service_trains_and_evaluates_alike(name, asked, answered):
    operations = [each for each in catalogue().values() if each.name == name]
    assert len(operations) == 6
    for each in operations:
        assert asked <= fields(each.request_type), each.title
        assert answered <= fields(each.response_type), each.title
        assert "image/png" in each.renderings, each.title


def test_an_operation_that_may_reduce_its_input_says_to_what():
    for each in catalogue().values():
        if {"image", "video"} & fields(each.request_type) and each.title != "descriptor describe":
            assert fields(each.response_type) >= SIZES, each.title
