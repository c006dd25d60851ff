"""Rebuild the shipped person detector, and score it on images that it has not seen."""

from dataclasses import replace
from pathlib import Path

from benchmarks import detection_data as data
from shapewise_core.compute import parallel
from shapewise_detection import detection, evaluation, training
from shapewise_detection.dpm.search import Options


def main():
    parallel.confine_libraries()
    file = training.train(data.coco("person", data.pennfudan("train") | data.backgrounds()))
    test = data.coco("person", data.pennfudan("test"))
    outcome = evaluation.evaluate(test, detection.load(file), Options())
    card = {
        "summary": "Deformable part model of standing and walking people, from about 110 px tall.",
        "data": "The 96 Penn images of Penn-Fudan (Wang, Shi, Song and Shen, ACCV 2007), and 70 "
        "images without people from PASCAL VOC 2007 trainval (Everingham et al., IJCV 2010). "
        "Tested on the 74 Fudan images.",
        "terms": "Neither set has an open licence: Penn-Fudan is under its authors' notice, and "
        "VOC's pictures are Flickr's, under their owners' terms. Treat this as a research model.",
        "scores": file.card.scores | {"test_ap": outcome.mean_ap()},
    }
    file = replace(file, card=file.card.model_copy(update=card))
    (Path(detection.__file__).parent / "models" / "person.model").write_bytes(file.to_bytes())
    print(file.card.scores)


if __name__ == "__main__":
    main()
