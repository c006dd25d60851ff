"""Checking the name of a method, and choosing between a network and the thesis's learner."""

from collections.abc import Collection
from importlib import util

from shapewise_core.errors import InvalidInputError


def check_method(method: str, known: Collection[str], *, subject: str = "method") -> None:
    """Refuse a method that is not `known`."""
    if method not in known:
        raise InvalidInputError(f"{subject} is {method!r}; it must be one of {', '.join(known)}")


def check_model_method(method: str, known: Collection[str]) -> None:
    """Refuse a model file's method that this release cannot run."""
    check_method(method, known, subject="the model's method")


def has_torch() -> bool:
    """Whether networks can be trained here. It does not import PyTorch."""
    return util.find_spec("torch") is not None


def require_torch() -> None:
    """Refuse to train a network where that cannot be done."""
    if not has_torch():
        raise InvalidInputError("method net needs PyTorch: install Shapewise's extra named torch")


def choose_method(method: str, classic: str, *, steps: int | None, spectral: bool = False) -> str:
    """``net`` or the `classic` learner, before any time is spent on the data set.

    ``auto`` is the one whose option is given: `steps` belongs to ``net``, and `spectral` to the
    other. With neither, it is ``net`` wherever PyTorch is installed.
    """
    check_method(method, ("auto", classic, "net"))
    if method == "auto":
        method = "net" if steps is not None or (has_torch() and not spectral) else classic
    if method == "net" and spectral:
        raise InvalidInputError(f"spectral is an option of method {classic}")
    if method == classic and steps is not None:
        raise InvalidInputError("steps is an option of method net")
    if method == "net":
        require_torch()
    return method
