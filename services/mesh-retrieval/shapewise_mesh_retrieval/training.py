"""Learning vocabularies and the two views from shapes, with or without labels.

Each shape is transformed a few times. A view keeps the directions in which shapes differ from
each other more than from their own transformed copies and classmates (regularised discriminant
analysis).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from shapewise_core.arrays import Doubles
from shapewise_core.compute import checkpoints, progress, tasks
from shapewise_core.compute.tasks import Arrays
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.cards import amended
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.media.labelled_files import unused_note
from shapewise_mesh_retrieval import indexing, outlines, transformations
from shapewise_mesh_retrieval.collection import Collection
from shapewise_mesh_retrieval.cues import Cues, measure, outline
from shapewise_mesh_retrieval.embedding import (
    BLOCK_SIZES,
    METHOD,
    VIEW_SIZE,
    WORDS,
    Embedding,
    features,
)
from shapewise_mesh_retrieval.evaluation import leave_one_out
from shapewise_mesh_retrieval.folders import class_of, split_of
from shapewise_mesh_retrieval.outlines import unpacked
from shapewise_mesh_retrieval.vocabulary import Vocabulary

LEAST_SHAPES = 8
MOST_SHAPES = 1000
_COPIES = 1200
_VALIDATED = 100
_WORD_SAMPLES = 16_000
_COPIES_PER_CHECKPOINT = 400

_DAMAGE = ("resample", "noise", "points")
_CHANGES = ("bend", "partial", "stretch", "local_scale", "holes", "topology", "mixed", *_DAMAGE)


@dataclass(frozen=True)
class Example:
    """A packed outline. Shapes of one `thing` differ in pose; those of one `kind`, in design."""

    outline: bytes
    thing: str = ""
    kind: str = ""


@dataclass(frozen=True)
class _View:
    blocks: Mapping[str, float]
    """How much each block of features weighs, once all have the same variance."""
    ignores: tuple[str, ...]
    label: str
    label_weight: float
    shrinkage: float
    whitening: float


_POSE = _View(
    {"spectrum": 1.5, "sihks": 1.5, "local": 1, "quantiles": 1, "form": 0},
    ignores=("bend", "local_scale", "holes", "topology", "mixed", *_DAMAGE),
    label="thing",
    label_weight=6,
    shrinkage=0.015,
    whitening=0.05,
)
_FORM = _View(
    {"spectrum": 0.7, "sihks": 0.7, "local": 1, "quantiles": 1, "form": 2},
    ignores=("partial", "stretch", *_DAMAGE),
    label="kind",
    label_weight=0.5,
    shrinkage=3,
    whitening=0.15,
)


def train_on(source: Archive | Collection, *, supervised: bool = False, seed: int = 0) -> ModelFile:
    """Train on up to `MOST_SHAPES` meshes of a zip or a collection, outside any ``test`` folder.

    If `supervised`, the shapes in one folder are taught to belong together.
    """

    def some(paths: Sequence[str]) -> list[str]:
        paths = [path for path in paths if split_of(path) != "test"]
        places = np.random.default_rng(seed).permutation(len(paths))[:MOST_SHAPES]
        return [paths[at] for at in sorted(places)]

    with progress.portion(0, 0.1):
        if isinstance(source, Collection):
            found, unused = indexing.outlines_of(source, some(source.existing()[0].ids)), []
        else:
            shapes = outlines.read_all(source, some(outlines.mesh_names(source)))
            found = {shape.name: shape.outline for shape in shapes}
            unused = outlines.other_names(source)
    labels = {path: class_of(path) if supervised else "" for path in found}
    with progress.portion(0.1, 1):
        file = train(
            [Example(found[path], labels[path], labels[path]) for path in found], seed=seed
        )
    return amended(file, options={"supervised": supervised}, notes=unused_note(unused))


def train(examples: Sequence[Example], *, seed: int = 0) -> ModelFile:
    """Fit an `Embedding`, and score it on transformed copies that it was not fitted to."""
    if len(examples) < LEAST_SHAPES:
        raise InvalidInputError(
            f"training needs at least {LEAST_SHAPES} meshes, not {len(examples)}"
        )
    random, count = np.random.default_rng(seed), len(examples)
    copies = min(_COPIES, 3 * len(_CHANGES) * count)
    validated = random.permutation(count)[:_VALIDATED]
    sources = np.concatenate([np.arange(count), random.integers(count, size=copies), validated])
    changes = [""] * count + [_CHANGES[index % len(_CHANGES)] for index in range(copies)]
    changes += ["mixed"] * len(validated)
    with progress.portion(0, 0.95):
        cues = _measure_copies([examples[index] for index in sources], changes, seed)

    fitted = cues[: count + copies]
    vocabularies = {}
    for name, words in WORDS.items():
        each = -(-_WORD_SAMPLES // len(fitted))
        rows = np.vstack([random.choice(getattr(one, name), each) for one in fitted])
        vocabularies[name] = Vocabulary.learn(rows, words, random)
    rows = np.array([features(one, vocabularies) for one in fitted], np.float64)
    moves = rows[count:] - rows[sources[count : len(rows)]]
    views = [
        _fit(view, examples, rows[:count], moves[np.isin(changes[count : len(rows)], view.ignores)])
        for view in (_POSE, _FORM)
    ]
    mean = rows[:count].mean(axis=0).astype(np.float32)
    embedding = Embedding(vocabularies, mean, np.hstack(views).astype(np.float32))

    vectors = np.array([embedding.embed(one) for one in cues[:count] + cues[len(rows) :]]).T
    labels = [str(index) for index in (*range(count), *validated)]
    scores = leave_one_out(vectors, labels, queries=range(count, len(labels)))
    card = Card(
        summary="Bags of geometric words, the spectrum and extrinsic cues, in two learned views.",
        data=f"{count} shapes and {copies} transformed copies",
        options={"seed": str(seed)},
        scores={"validation_map": scores.mean_average_precision},
        notes=("Validation finds each shape again from a new copy with mixed transformations.",),
    )
    plot = scores.plot("Transformed copies")
    return ModelFile("mesh-retrieval", METHOD, embedding.arrays(), card=card, plot=plot)


def _measure_copies(examples: Sequence[Example], changes: Sequence[str], seed: int) -> list[Cues]:
    cues: list[Cues] = []
    for start in range(0, len(changes), _COPIES_PER_CHECKPOINT):
        indices = range(start, min(start + _COPIES_PER_CHECKPOINT, len(changes)))
        if (stacked := checkpoints.load(f"cues from {start}")) is None:
            items = [
                {
                    "outline": np.frombuffer(examples[index].outline, np.uint8),
                    "change": np.array(changes[index]),
                    "seed": np.array([seed, index]),
                }
                for index in indices
            ]
            with progress.portion(start / len(changes), indices.stop / len(changes)):
                results = tasks.spread(_measure_copy, {}, items, stage="measuring copies")
            stacked = {name: np.array([result[name] for result in results]) for name in results[0]}
            checkpoints.save(f"cues from {start}", stacked)
        cues += [
            Cues(**{name: rows[at] for name, rows in stacked.items()}) for at in range(len(indices))
        ]
    return cues


@tasks.task
def _measure_copy(shared: Arrays, item: Arrays) -> Arrays:
    surface, change = unpacked(item["outline"].tobytes()), str(item["change"])
    random = np.random.default_rng(item["seed"])
    if change and not surface.is_cloud:
        copy = getattr(transformations, change)(surface, random.uniform(0.5, 1), random)
        if change == "bend":  # A real second pose is also meshed anew.
            copy = transformations.resample(copy, 0, random)
        surface = outline(copy)
    elif change:
        surface = transformations.thin_out(surface, random.uniform(0.5, 1), random)
    return vars(measure(surface))


def _fit(view: _View, examples: Sequence[Example], rows: Doubles, moves: Doubles) -> Doubles:
    """The (features, VIEW_SIZE) projection, from the shapes' rows and the moves to be ignored."""
    variances = np.split(
        rows.var(axis=0) + moves.var(axis=0), np.cumsum([*BLOCK_SIZES.values()])[:-1]
    )
    weights = np.concatenate(
        [
            np.full(len(part), view.blocks[name] / np.sqrt(part.sum() + 1e-9))
            for name, part in zip(BLOCK_SIZES, variances, strict=True)
        ]
    )
    rows, moves = rows * weights, moves * weights
    ignored = moves.T @ moves / len(moves)
    # With few shapes, their own spread would leave most directions unranked.
    between = np.cov(rows.T) + ignored * VIEW_SIZE / len(rows)
    labels = np.array([getattr(example, view.label) for example in examples])
    classes = [rows[labels == label] for label in sorted(set(labels) - {""})]
    if len(classes) > 1:
        offsets = np.vstack([members - members.mean(axis=0) for members in classes])
        ignored += view.label_weight * offsets.T @ offsets / len(offsets)
    ridge = view.shrinkage * np.trace(ignored) / np.count_nonzero(weights) + 1e-12
    size = len(weights)
    ratios, directions = linalg.eigh(
        between, ignored + ridge * np.eye(size), subset_by_index=(size - VIEW_SIZE, size - 1)
    )
    return np.asarray(weights[:, None] * directions * (1 + ratios) ** -view.whitening)
