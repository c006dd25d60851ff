"""The facade-parser contract, on top of the library."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from shapewise_api.v1 import facade_parser_pb2 as pb
from shapewise_core.arrays import Doubles
from shapewise_core.contract.media_types import CITY_JSON, GLB, NPZ, PNG, SVG
from shapewise_core.errors import InvalidInputError, naming
from shapewise_core.media.class_images import read_marks
from shapewise_core.media.images import Photo, encode_png
from shapewise_core.runtime.service import Answer, Call, Service, size_fields
from shapewise_core.vision.noise import noise
from shapewise_facade_parser import evaluation, parsing, training
from shapewise_facade_parser.exports import cityjson, pictures, relief
from shapewise_facade_parser.grammar import syntax
from shapewise_facade_parser.legend import Legend
from shapewise_facade_parser.merits import maps, models
from shapewise_facade_parser.merits.models import Model
from shapewise_facade_parser.merits.source import Source
from shapewise_facade_parser.merits.strokes import Strokes
from shapewise_facade_parser.parsing import Facade

service = Service(models.SERVICE, load_model=models.load)


@service.operation
def parse(request: pb.ParseFacadeRequest, call: Call[Model]) -> Answer:
    """Parse at the working size, and answer in the input's coordinates."""
    model, reference = call.model(request.model)
    with naming("image"):
        wanted = None if request.merits else request.working_height or model.height
        photo = parsing.read_photo(request.image, wanted)
    source = _source(request, model, photo)
    familiar = source.legend == model.legend and not request.strokes
    grammar, name = _grammar(request, model.grammar if familiar else "generic")
    facade = parsing.parse(
        photo,
        source,
        grammar,
        rectify=request.rectify,
        corners=request.corners,
        working_height=request.working_height or None,
        episodes=request.episodes or None,
        polish=request.polish,
        seed=request.seed,
    )
    height = request.building_height or None
    response = _described(facade, height, model=reference if source is model else "", grammar=name)
    response.labels = pictures.labels_png(facade)
    if request.overlay:
        response.overlay = pictures.overlay_png(facade)
    renderings: dict[str, Callable[[], bytes]] = {
        PNG: lambda: response.overlay or response.labels,
        SVG: partial(pictures.drawing_svg, facade),
        GLB: partial(relief.gltf, facade, height),
        CITY_JSON: partial(cityjson.encode, facade, height),
        NPZ: partial(pictures.arrays_npz, facade),
    }
    return Answer(response, renderings)


@service.operation
def classes(request: pb.ListFacadeClassesRequest, call: Call[Model]) -> Answer:
    """Give a model's legend."""
    model, reference = call.model(request.model)
    legend = _classes(model.legend)
    return Answer(
        pb.ListFacadeClassesResponse(model=reference, classes=legend, grammar=model.grammar)
    )


@service.operation
def grammars(request: pb.ListFacadeGrammarsRequest, call: Call[Model]) -> Answer:
    """Give the shipped grammars."""
    texts = {name: syntax.shipped_text(name) for name in syntax.SHIPPED}
    return Answer(pb.ListFacadeGrammarsResponse(grammars=texts))


@service.operation
def train(request: pb.TrainFacadesRequest, call: Call[Model]) -> Answer:
    """Train a model and publish it."""
    learn = partial(
        training.train,
        call.archive(request.dataset),
        method=cast(training.Method, request.method),
        classes=_entries(request),
        steps=request.steps or None,
        seed=request.seed,
    )
    answer = call.train(request.name, learn, pb.TrainFacadesResponse)
    model, _ = call.model(answer.response.model)
    answer.response.classes.extend(_classes(model.legend))
    return answer


@service.operation
def evaluate(request: pb.EvaluateFacadesRequest, call: Call[Model]) -> Answer:
    """Score a model and a grammar."""
    model, reference = call.model(request.model)
    outcome, split, notes = evaluation.evaluate(
        call.archive(request.dataset),
        model,
        _grammar(request, model.grammar)[0],
        split=request.split,
        classes=_entries(request),
        rectify=request.rectify,
    )
    merits, parsed, ceiling = (
        pb.FacadeScores(
            pixel_accuracy=scores.pixel_accuracy,
            mean_class_accuracy=scores.mean_class_accuracy,
            mean_iou=scores.mean_iou,
            classes={model.legend.names[kind]: share for kind, share in scores.recalls.items()},
            floor_accuracy=scores.floor_accuracy,
            ratio_error=scores.ratio_error,
        )
        for scores in outcome
    )
    response = pb.EvaluateFacadesResponse(
        model=reference, split=split, merits=merits, parse=parsed, ceiling=ceiling, notes=notes
    )
    return Answer(response, {PNG: lambda: outcome.parse.plot(model.legend.names, reference)})


@service.warm_up
def parse_a_small_picture(call: Call[Model]) -> None:
    """Loads the kernels of the network and of the search."""
    image = encode_png(noise(48, 32))
    call.rehearse(parse, pb.ParseFacadeRequest(image=image, working_height=48, episodes=2))


def _entries(request: Any) -> list[str]:
    """The field ``classes``, which may be repeated or separated by commas."""
    return [entry.strip() for text in request.classes for entry in text.split(",") if entry.strip()]


def _source(request: pb.ParseFacadeRequest, model: Model, photo: Photo) -> Source:
    legend = Legend.of(_entries(request)) if request.classes else None
    if request.merits and request.strokes:
        raise InvalidInputError("give merits or strokes, not both")
    if request.merits:
        with naming("merits"):
            return maps.read(request.merits, legend, model.legend, photo.size)
    if request.strokes:
        with naming("strokes"):
            painting = read_marks(request.strokes)
            maps.check_cover(painting.places.shape, photo.size)
            return Strokes(painting, photo.pixels, legend or model.legend, seed=request.seed)
    if legend is not None:
        raise InvalidInputError("classes goes with merits or strokes; a model has its own")
    return model


def _grammar(request: Any, usual: str) -> tuple[syntax.Grammar, str]:
    """The grammar that a request names or holds, and its name if it is a shipped one."""
    if request.grammar and request.grammar_file:
        raise InvalidInputError("give grammar or grammar_file, not both")
    with naming("grammar"):
        if request.grammar_file or len(request.grammar.split()) > 1 or ">" in request.grammar:
            return syntax.read(request.grammar_file or request.grammar), ""
        name = request.grammar.strip().lower() or usual
        return syntax.shipped(name), name


def _classes(legend: Legend) -> list[pb.FacadeClass]:
    return [
        pb.FacadeClass(name=kind.name, value=kind.value, colour=f"#{kind.colour:06x}")
        for kind in legend.classes
    ]


def _described(facade: Facade, height: float | None, **names: Any) -> pb.ParseFacadeResponse:
    view, survey, legend, rules = facade.view, facade.survey, facade.legend, facade.rules
    response = pb.ParseFacadeResponse(
        **names,
        **size_fields(view.photo_size, view.size),
        rectified=view.rectified,
        homography=view.from_photo.ravel(),
        fit=facade.fit,
        is_facade=facade.fit >= parsing.LEAST_FIT,
        floors=survey.floors,
        attic_floors=survey.attic_floors,
        columns=survey.columns,
        classes=_classes(legend),
        notes=facade.notes,
    )
    if legend.having("window").any():
        response.window_to_wall_ratio = survey.window_to_wall_ratio

    def around(outlines: Doubles) -> list[list[float]]:
        ends = np.hstack([outlines.min(axis=1), outlines.max(axis=1)])
        return list(ends.clip(0, view.photo_size * 2).round(2).tolist())

    tree = facade.tree
    symbols, parents, applied = tree.symbols.tolist(), tree.parents.tolist(), tree.rules.tolist()
    boxes = around(view.outlines(facade.boxes))
    for symbol, parent, number, box in zip(symbols, parents, applied, boxes, strict=True):
        rule = "" if number < 0 else rules.sources[number].text
        above = None if parent < 0 else parent
        response.tree.add(symbol=rules.names[symbol], parent=above, rule=rule, box=box)

    scale = relief.metres_per_pixel(facade, height)
    places = np.array([element.box for element in survey.elements], np.int32).reshape(-1, 4)
    outlines, metres = view.outlines(places), relief.in_metres(facade, places, scale).round(3)
    for at, (element, box) in enumerate(zip(survey.elements, around(outlines), strict=True)):
        response.elements.add(
            label=legend.names[element.kind],
            box=box,
            corners=outlines[at].round(2).ravel().tolist(),
            floor=element.floor,
            column=element.column,
            metres=metres[at].tolist() if height else None,
        )
    if height:
        response.metres.CopyFrom(
            pb.FacadeMetres(
                width=scale * (survey.box[2] - survey.box[0]),
                height=height,
                floor_height=height / max(1, survey.floors),
                wall_area=scale**2 * survey.wall_area,
                window_area=scale**2 * survey.window_area,
                areas={n: scale**2 * a for n, a in zip(legend.names, survey.areas, strict=True)},
            )
        )
    return response
