"""Small drawn stand-ins for the files that the manual's examples name."""

import cv2
import numpy as np

from benchmarks import facade_drawings
from shapewise_core.media.images import encode_png
from support import clips, creatures, part_models, ribbons, scenes, shapes, solids
from support.server import zipped

GRAMMAR = b"format 1\nFacade -> y: wall Storey | wall\nStorey -> y: window Facade\n"


def jpeg(pixels):
    return cv2.imencode(".jpg", pixels[..., ::-1])[1].tobytes()


def as_png(files):
    return {name: encode_png(pixels) for name, pixels in files.items()}


def photo():
    return jpeg(creatures.picture(np.random.default_rng(1), (230, 300), ((150, 120), 220))[0])


def photos():
    return {"one.jpg": photo(), "two.jpg": photo()}


def outlines():
    return as_png(shapes.labelled_files(range(4)))


def facades():
    files = {"classes.txt": b"window\nwall\n"}
    for number in range(4):
        labels = facade_drawings.grid(2, 2, pitch=32 + 2 * number, bay=36)
        files[f"images/{number}.png"] = encode_png(facade_drawings.photo(labels, seed=number))
        files[f"labels/{number}.png"] = encode_png(labels)
    return files


def house():
    return jpeg(facade_drawings.photo(facade_drawings.parisian()))


def clip(velocity=(45, 0), seed=0):
    return clips.encoded(clips.scene(velocity, seed=seed))


def gestures():
    ways = {"wave": (45, 0), "bow": (0, 45)}
    return {f"{way}/{'abc'[n]}.mp4": clip(ways[way], n) for way in ways for n in range(3)}


def mesh(kind, seed=0):
    return solids.exported(solids.creature(seed), kind)


def meshes():
    return {f"{seed}.obj": mesh("obj", seed) for seed in range(3)}


def pairs():
    first, second, _ = scenes.card_before_wall((160, 120), (50, 30, 110, 90), (-9, 0), (-3, 0))
    (a, b), (a_camera, b_camera), _ = scenes.wall_and_panel()
    pictures = {"first.jpg": first, "second.jpg": second, "a.jpg": a, "b.jpg": b}
    cameras = {"a_P.txt": a_camera, "b_P.txt": b_camera}
    return (
        {name: jpeg(pixels) for name, pixels in pictures.items()}
        | as_png({"left.png": first, "right.png": second})
        | {name: " ".join(map(str, camera.flat)).encode() for name, camera in cameras.items()}
    )


FILES = {
    **dict.fromkeys(["photo.jpg", "street.jpg", "field.jpg", "horse.jpg"], photo),
    **dict.fromkeys(["clip.mov", "match.mp4"], clip),
    "canny.png": lambda: outlines()["labels/0.png"],
    "corners.csv": lambda: b"x,y\n10,20\n150.5,99\n",
    "house.jpg": house,
    "my.grammar": lambda: GRAMMAR,
    "query.stl": lambda: mesh("stl"),
    "cat.obj": lambda: mesh("obj"),
    "pose.ply": lambda: mesh("ply"),
}
FOLDERS = {
    "photos": photos,
    "street": lambda: {"house.jpg": house()},
    "my-models": meshes,
    "gestures": gestures,
    "horses": lambda: creatures.dataset(10),
    "raccoons": lambda: part_models.coco_files(range(4), labels=("wheel",)),
    "BSR": outlines,
    "other-detector": lambda: {n[7:]: map for n, map in outlines().items() if "labels" in n},
}
TRAINING_SETS = {
    "symmetry": lambda: as_png(ribbons.masked_bars(range(4))),
    "facade-parser": facades,
}


def lay_out(folder, page, text):
    """Write those that `text` names."""
    files = {name: make() for name, make in FILES.items() if name in text}
    files |= pairs() if "first.jpg" in text else {}
    for name, make in (FOLDERS | {"my-set": TRAINING_SETS.get(page, outlines)}).items():
        if f"{name}/" in text:
            files |= {f"{name}/{inner}": content for inner, content in make().items()}
        if f"{name}.zip" in text:
            files[f"{name}.zip"] = zipped(make())
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
