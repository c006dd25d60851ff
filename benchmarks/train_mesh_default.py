"""Rebuild the shipped retrieval model."""

from dataclasses import replace

from benchmarks import man_made, shapes
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.runtime.registry import package_folder
from shapewise_mesh_retrieval.outlines import packed_outline
from shapewise_mesh_retrieval.training import Example, train


def trained(classes: set[str] | None = None) -> ModelFile:
    """On SHREC's train split, or only on some of its `classes`, and on generated shapes."""
    examples = [
        Example(packed_outline(mesh), thing=label)
        for label, mesh in shapes.shrec("train")
        if classes is None or label in classes
    ]
    generated = man_made.shapes(man_made.TRAINING, 32, seed=0)
    return train(examples + [Example(packed_outline(mesh), kind=kind) for kind, mesh in generated])


def main() -> None:
    model = trained()
    card = {
        "data": f"The 480 training meshes of {shapes.SHREC_CREDIT}, with their classes, and 320 "
        f"generated man-made shapes: {model.card.data}",
        "terms": "SHREC'11 is a public research benchmark; its meshes state no licence.",
    }
    model = replace(model, card=model.card.model_copy(update=card))
    target = package_folder("shapewise_mesh_retrieval") / "models" / "default.model"
    target.write_bytes(model.to_bytes())
    print(target.name, model.card.scores)


if __name__ == "__main__":
    main()
