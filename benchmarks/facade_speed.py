"""Time whole parses, from a JPEG's bytes to the label PNG, against a scikit-learn forest.

The forest has 20 trees and the features of method forest. It is timed on labelling alone, with its
features already computed. Run with SHAPEWISE_THREADS=1 for the ratios.
"""

import argparse
import time
from functools import partial

import cv2
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks import facade_data, facade_drawings
from shapewise_core.compute import parallel
from shapewise_core.media.images import encode_png
from shapewise_facade_parser import parsing
from shapewise_facade_parser.evaluation import confusion
from shapewise_facade_parser.exports import pictures
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.legend import ECP
from shapewise_facade_parser.merits import forest, models
from shapewise_facade_parser.merits.maps import Maps

TRAINING_PIXELS = 60_000


def parse(content, source, grammar):
    facade = parsing.parse(parsing.read_photo(content, source.height), source, grammar)
    pictures.labels_png(facade)
    return facade


def best_time(work, clock, repeats=3):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return 1000 * min(times)


def trained_forest(depth=None):
    pairs = [(f.pixels, f.labels) for f in facade_data.facades("ecp", "train")]
    described, labels = forest.samples(pairs, len(ECP), seed=0)
    every = len(labels) // TRAINING_PIXELS
    peer = RandomForestClassifier(20, max_depth=depth, random_state=0)
    return peer.fit(described[::every], labels[::every])


def rows_of_features(pixels):
    """One for each pixel."""
    doubled = forest.features(pixels).repeat(2, axis=0).repeat(2, axis=1)
    doubled = cv2.copyMakeBorder(doubled, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    return doubled[: len(pixels), : pixels.shape[1]].reshape(-1, forest.FEATURES).astype(np.float32)


def against_the_forest(model, grammar, clock):
    peers = {"with its defaults": trained_forest(), "cut to depth 16": trained_forest(16)}
    rows, counts = [], dict.fromkeys(peers, 0)
    for stem, pixels, truth in facade_data.facades("ecp", "test"):
        flat, truth = rows_of_features(pixels), truth.clip(max=len(ECP))
        content = facade_data.photo("ecp", stem).read_bytes()
        works = [partial(parse, content, model, grammar), partial(model.classify, pixels)]
        for name, peer in peers.items():
            counts[name] += confusion(truth, peer.predict(flat), len(ECP))
            works.append(partial(peer.predict, flat))
        rows.append([best_time(work, clock, 2) for work in works])
    whole, merits, *labelling = np.mean(rows, axis=0)
    print(f"| A whole ECP parse | {whole:.0f} | |\n| Its merits alone | {merits:.0f} | |")
    for (name, found), ms in zip(counts.items(), labelling, strict=True):
        remark = f"{ms / whole:.1f}x as long, for {found.trace() / found.sum():.1%} of pixels"
        print(f"| Labelling by a scikit-learn forest {name} | {ms:.0f} | {remark} |")


def larger_inputs(model, clock):
    def row(name, content, source, grammar, repeats=2):
        work = partial(parse, content, source, syntax.shipped(grammar))
        survey, ms = work().survey, best_time(work, clock, repeats)
        windows = sum(element.kind == facade_drawings.WINDOW for element in survey.elements)
        print(f"| {name}, `{grammar}` | {ms:.0f} | {survey.floors} floors, {windows} windows |")

    tower = facade_drawings.grid(60, 12, pitch=40, bay=36)
    noisy = np.pad(facade_drawings.noisy(tower), [(0, len(ECP) - 2), (0, 0), (0, 0)])
    drawn = encode_png(facade_drawings.photo(tower))
    for grammar in ("toy", "generic", "haussmann"):
        row("Drawn tower of 60 x 12 windows, noisy merits", drawn, Maps(noisy, ECP), grammar)

    # One real floor of four windows, 58 times over, between its roof and its shops.
    pixels = next(f.pixels for f in facade_data.facades("ecp", "val") if f.name == "monge_42")
    top, bottom, street = (round(share * len(pixels)) for share in (0.325, 0.46, 0.84))
    roof = round(0.2 * len(pixels))
    stacked = np.vstack([pixels[:roof], *[pixels[top:bottom]] * 58, pixels[street:]])
    row("A photo's floor stacked to 60", encode_png(stacked), model, "haussmann")

    street = [cv2.resize(f.pixels, (320, 560)) for f in facade_data.facades("ecp", "val")[:1]] * 10
    row("Ten facades in one picture", encode_png(np.hstack(street)), model, "haussmann")
    aside = facade_data.photo("ruemonge", "IMG_5825")
    row("A street photo, rectified", aside.read_bytes(), model, "haussmann")
    huge = cv2.imencode(".jpg", cv2.resize(cv2.imread(str(aside)), (6000, 8000)))[1].tobytes()
    row("The same at 48 MP", huge, model, "haussmann", 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not quiet")
    clock = time.process_time if parser.parse_args().cpu_time else time.perf_counter
    parallel.confine_libraries()
    model = models.load(models.shipped("default"))
    print("| | ms | |\n|---|---|---|")
    against_the_forest(model, syntax.shipped("haussmann"), clock)
    larger_inputs(model, clock)


if __name__ == "__main__":
    main()
