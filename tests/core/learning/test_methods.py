import pytest

from shapewise_core.errors import InvalidInputError
from shapewise_core.learning import methods


@pytest.mark.parametrize(
    ("torch", "options", "chosen"),
    [
        (True, {"steps": None}, "net"),
        (True, {"steps": None, "spectral": True}, "mil"),
        (False, {"steps": None}, "mil"),
    ],
)
def test_auto_is_the_best_method_that_can_run(monkeypatch, torch, options, chosen):
    monkeypatch.setattr(methods, "has_torch", lambda: torch)
    assert methods.choose_method("auto", "mil", **options) == chosen


def test_steps_ask_for_the_network_even_where_it_cannot_be_trained(monkeypatch):
    monkeypatch.setattr(methods, "has_torch", lambda: False)
    with pytest.raises(InvalidInputError, match="needs PyTorch"):
        methods.choose_method("auto", "mil", steps=10)
