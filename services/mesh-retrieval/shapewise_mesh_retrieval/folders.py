"""What the folders in a shape's path say: its class, and its split."""

from collections.abc import Iterable

from shapewise_core.media.labelled_files import SPLITS


def class_of(path: str) -> str:
    """Its folders, less any that only name a split."""
    return "/".join(name for name in path.split("/")[:-1] if name.casefold() not in SPLITS)


def split_of(path: str) -> str:
    """That of its innermost folder named for one, or else ``train``."""
    folders = reversed(path.casefold().split("/")[:-1])
    return next((SPLITS[name] for name in folders if name in SPLITS), "train")


def in_split(paths: Iterable[str], split: str) -> list[str]:
    """The paths of one split, or of ``all``."""
    return [path for path in paths if split in (split_of(path), "all")]
