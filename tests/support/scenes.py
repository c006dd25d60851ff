"""Pictures with texture at every scale, and pairs of them whose geometry is known."""

import cv2
import numpy as np


def texture(width, height, seed=0, tint=(128, 128, 128)):
    """RGB clouds with equal contrast in each octave."""
    random, total = np.random.default_rng(seed), np.zeros((height, width, 1), np.float32)
    for grain in (2, 4, 8, 16, 32):
        noise = random.normal(size=(height // grain + 2, width // grain + 2)).astype(np.float32)
        larger = cv2.resize(noise, None, fx=grain, fy=grain, interpolation=cv2.INTER_CUBIC)
        total += larger[:height, :width, None]
    return (tint + 14 * total).clip(0, 255).astype(np.uint8)


def similarity(size, degrees, zoom):
    """The 3x3 matrix of a turn and a zoom about an image's middle."""
    middle = (size[0] - 1) / 2, (size[1] - 1) / 2
    return np.vstack([cv2.getRotationMatrix2D(middle, degrees, zoom), (0, 0, 1)])


def warped(pixels, homography, size=None):
    return cv2.warpPerspective(
        pixels, homography, size or pixels.shape[1::-1], flags=cv2.INTER_CUBIC
    )


def card_before_wall(size, box, card_shift, wall_shift):
    """Two frames in which a red card and a blue wall move by whole pixels; and the true flow."""
    (width, height), (left, top, right, bottom), margin = size, box, 64
    wall = texture(width + 2 * margin, height + 2 * margin, 1, tint=(70, 110, 180))
    card = texture(right - left, bottom - top, 2, tint=(190, 90, 70))
    frames = []
    for (u, v), (wall_u, wall_v) in (((0, 0), (0, 0)), (card_shift, wall_shift)):
        frame = wall[margin - wall_v :, margin - wall_u :][:height, :width].copy()
        frame[top + v : bottom + v, left + u : right + u] = card
        frames.append(frame)
    flow = np.full((height, width, 2), wall_shift, np.float32)
    flow[top:bottom, left:right] = card_shift
    return *frames, flow


def wall_and_panel(size=(200, 150)):
    """Two cameras 30 degrees apart: their images, their matrices, and the first one's depth."""
    intrinsics = np.array([[220, 0, size[0] / 2], [0, 220, size[1] / 2], [0, 0, 1]])
    images, cameras, depths = [], [], []
    for angle, roll in ((0, 0), (0.52, 0.3)):
        rotation = (
            cv2.Rodrigues(np.array([0, 0, roll], float))[0]
            @ cv2.Rodrigues(np.array([0, angle, 0], float))[0]
        )
        camera = intrinsics @ np.column_stack([rotation, (0, 0, 6)])
        image, depth = np.zeros((*size[::-1], 3), np.uint8), np.zeros(size[::-1])
        for seed, (side, z) in enumerate(((400, 0.5), (64, -0.3))):
            on_plane = np.array(
                [[0.03, 0, -0.015 * side], [0, 0.03, -0.015 * side], [0, 0, z], [0, 0, 1]]
            )
            covered = warped(np.full((side, side), 255, np.uint8), camera @ on_plane, size) > 200
            paint = texture(side, side, seed, tint=(90 + 80 * seed, 120, 160 - 80 * seed))
            image[covered], depth[covered] = warped(paint, camera @ on_plane, size)[covered], 6 + z
        images.append(image)
        cameras.append(camera)
        depths.append(depth)
    return images, cameras, depths[0]
