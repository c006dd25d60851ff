"""Rebuild the shipped action model, and score it on clips that it has not seen."""

import resource
import time
from dataclasses import replace
from pathlib import Path

from benchmarks import jhmdb
from shapewise_action import evaluation, model, training
from shapewise_core.compute import parallel


def main():
    parallel.confine_libraries()
    start, cpu = time.perf_counter(), time.process_time()
    file = training.train(jhmdb.files("train"))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"{seconds:.0f} s on {parallel.threads()} threads, {cpu:.0f} s CPU, {megabytes:.0f} MB")
    outcome = evaluation.evaluate(jhmdb.files("test"), model.load(file))
    card = {
        "data": "294 training clips of 12 actions in split 1 of J-HMDB, with its boxes (Jhuang, "
        "Gall, Zuffi, Schmid and Black, ICCV 2013; clips from HMDB51, Kuehne et al., ICCV 2011). "
        "Tested on the split's 150 test clips of those actions.",
        "terms": "The clips are cut from films and web videos and have no open licence. Treat this "
        "as a research model.",
        "scores": file.card.scores
        | {
            "test_mean_class_accuracy": outcome.scores.mean_class_accuracy,
            "test_localisation": outcome.localisation,
            "test_calibration_error": outcome.scores.calibration_error,
        },
    }
    file = replace(file, card=file.card.model_copy(update=card))
    (Path(model.__file__).parent / "models" / "default.model").write_bytes(file.to_bytes())
    print(file.card.scores, file.card.notes)


if __name__ == "__main__":
    main()
