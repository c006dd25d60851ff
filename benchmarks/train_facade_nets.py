"""Rebuild the two shipped facade networks, in under an hour on one core.

One trunk learns from all three data sets, and is then tuned twice. The test splits are read only at
the end, for the cards.
"""

from dataclasses import replace
from importlib import resources
from pathlib import Path

import numpy as np

from benchmarks import bsds500, facade_data
from benchmarks.facade_examples import meanings, other_scenes, pairs, sharpened, standing_free
from shapewise_core.compute import parallel
from shapewise_core.learning.model_file import Card, ModelFile
from shapewise_core.learning.network.architecture import CELL, Architecture, Network
from shapewise_facade_parser import evaluation, training
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.legend import ECP
from shapewise_facade_parser.merits import models
from shapewise_facade_parser.merits.net_training import fit
from shapewise_facade_parser.merits.source import USUAL_HEIGHT

SHIPPED = Path(str(resources.files("shapewise_facade_parser"))) / "models"
ARCHITECTURE = Architecture(
    inputs=4,
    outputs=len(ECP),
    widths=(32, 48, 64, 64, 64),
    encoder_blocks=(0, 1, 1, 1, 1),
    decoder_blocks=(0, 0, 1, 1, 0),
)
CLASS_SHARES = np.array([0.11, 0.464, 0.121, 0.012, 0.056, 0.079, 0.132, 0.019])
BALANCING = 0.2
"""Each class's odds are divided by this power of its share. It was chosen on validation images."""
TERMS = (
    "ECP and Art-deco state no licence, and are offered for research with a citation. CMP is "
    f"reported to be CC BY-SA. {bsds500.TERMS}"
)


def train_trunk() -> Network:
    facades = 9 * pairs("ecp", "fit") + 7 * pairs("artdeco", "fit") + 7 * pairs("cmp", "fit")
    varied = {"zoom": (0.55, 1.4), "recolour": 0.9, "shade": 0}
    examples = facades + other_scenes(80)
    return fit(ARCHITECTURE, examples, meanings(), steps=7000, learning_rate=5e-3, **varied)


def train_generic(trunk: Network) -> Network:
    paris = pairs("ecp", "fit") + pairs("artdeco", "fit")
    cities = [sharpened(*pair) for pair in pairs("cmp", "fit")]
    examples = 4 * paris + 12 * cities + 2 * standing_free(paris + cities, 130) + other_scenes(80)
    varied = {"zoom": (0.55, 1.4), "recolour": 0.9}
    return fit(trunk, examples, meanings(), steps=1500, learning_rate=1.5e-3, seed=2, **varied)


def parisian_examples() -> list:
    cities = [sharpened(*pair) for pair in pairs("cmp", "train")]
    return 20 * pairs("ecp", "train") + 5 * pairs("artdeco", "train") + cities + other_scenes(50)


def train_default(trunk: Network) -> Network:
    varied = {"side": 256, "zoom": (0.78, 1.25), "recolour": 0.6, "shade": 0.15}
    examples = parisian_examples()
    return fit(trunk, examples, meanings(), steps=4500, learning_rate=1.5e-3, seed=1, **varied)


def settle_default(network: Network) -> Network:
    """On larger and plainer crops, and on buildings that do not fill the picture."""
    free = standing_free(pairs("ecp", "train") + pairs("artdeco", "train"), 93)
    varied = {"side": 320, "zoom": (0.85, 1.15), "recolour": 0.4, "shade": 0.15}
    examples = parisian_examples() + 8 * pairs("ecp", "train") + 3 * free
    return fit(network, examples, meanings(), steps=900, learning_rate=7e-4, seed=3, **varied)


def model_file(network: Network, grammar: str) -> ModelFile:
    offsets = -BALANCING * np.log(CLASS_SHARES / CLASS_SHARES.max())
    bias = network.weights["head.bias"] + np.tile(offsets, CELL * CELL)
    balanced = replace(network, weights={**network.weights, "head.bias": bias})
    config = balanced.config() | models.configuration(ECP, USUAL_HEIGHT, grammar)
    return ModelFile(models.SERVICE, "net", balanced.arrays(), config)


def ship(name: str, network: Network, grammar: str, tested_on: str, summary: str) -> None:
    file = model_file(network, grammar)
    test = facade_data.archive(tested_on, "test")
    outcome = evaluation.evaluate(test, models.load(file), syntax.shipped(grammar))[0]
    card = Card(
        summary=summary,
        data=f"Training images of {', '.join(facade_data.CREDITS.values())}; and, as examples of "
        f"what is no facade, 80 of {bsds500.CREDIT}.",
        terms=TERMS,
        options={"grammar": grammar},
        scores=training.card_scores(f"{tested_on}_test", outcome),
        notes=(
            "No pretrained weights were used.",
            "CMP's skies, and the streets under free-standing buildings, were labelled by rule.",
        ),
    )
    (SHIPPED / f"{name}.model").write_bytes(replace(file, card=card).to_bytes())
    print(name, card.scores)


def ship_both(default: Network, generic: Network) -> None:
    ship("default", default, "haussmann", "ecp", "A compact U-net for the facades of Paris.")
    ship("generic", generic, "generic", "cmp", "A compact U-net for the facades of any city.")


if __name__ == "__main__":
    parallel.confine_libraries()
    trunk = train_trunk()
    ship_both(settle_default(train_default(trunk)), train_generic(trunk))
