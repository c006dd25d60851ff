"""The platform's peer: the same library calls in plain FastAPI handlers, and nothing else."""

import io
import time

import cv2
from fastapi import FastAPI, Response, UploadFile
from PIL import Image

from shapewise_boundary import detection
from shapewise_core.compute.parallel import confine_libraries
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.images import encode_png, read_image
from shapewise_core.runtime.registry import shipped_models

confine_libraries()
app = FastAPI()
detector = detection.load(ModelFile.from_bytes(shipped_models("boundary")["default"].read_bytes()))


@app.post("/v1/boundary/detect")
def detect(image: UploadFile) -> Response:
    content, start = image.file.read(), time.perf_counter()
    photo = read_image(content, max_side=detection.WORKING_SIDE)
    strength = detection.detect(photo.pixels, detector, size=photo.size).strength
    png = encode_png(cv2.convertScaleAbs(strength, alpha=255))
    timing = f"compute;dur={(time.perf_counter() - start) * 1000}"
    return Response(png, headers={"Server-Timing": timing}, media_type="image/png")


@app.post("/decode")
async def decode(image: UploadFile) -> Response:
    Image.open(io.BytesIO(await image.read())).load()
    return Response()


@app.post("/nothing")
async def nothing(image: UploadFile) -> Response:
    return Response()
