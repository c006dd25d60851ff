"""J-HMDB's compact copy, laid out as a user's data set."""

import csv
import json

from benchmarks.data import dataset


def files(*splits):
    """Each clip is named for the video that it was cut from, with a counter."""
    root, found, boxes = dataset("jhmdb"), {}, {}
    given = json.loads((root / "boxes.json").read_bytes())
    for row in csv.DictReader((root / "clips.csv").read_text().splitlines()):
        if row["split"] in splits:
            name = f"{row['split']}/{row['action']}/{row['group']}_{row['clip'][-3:]}.mp4"
            found[name] = (root / "videos" / f"{row['clip']}.mp4").read_bytes()
            boxes[name] = given[row["clip"]]
    return found | {"boxes.json": json.dumps(boxes).encode()}
