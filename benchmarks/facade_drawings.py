"""Facades drawn by rule, whose floors and windows are known exactly."""

import cv2
import numpy as np

from shapewise_facade_parser.legend import ECP

WINDOW, WALL, BALCONY, DOOR, ROOF, SKY, SHOP = range(7)
_PAINT = np.array(
    [
        [45, 60, 80],
        [205, 185, 150],
        [90, 85, 80],
        [120, 70, 30],
        [85, 95, 120],
        [170, 205, 240],
        [150, 40, 45],
    ]
)


def grid(floors: int, columns: int, *, pitch: int = 30, bay: int = 28) -> np.ndarray:
    """Labels of a plain block. Each window is half of its floor's height and of its bay's width."""
    cell = np.full((pitch, bay), WALL, np.uint8)
    cell[pitch // 4 : pitch // 4 + pitch // 2, bay // 4 : bay // 4 + bay // 2] = WINDOW
    return np.tile(cell, (floors, columns))


def parisian() -> np.ndarray:
    """Sky, a roof with 2 dormers, 4 floors of 3 windows, a balcony, a shop and a door."""
    labels = np.full((400, 180), WALL, np.uint8)
    labels[:40], labels[40:80] = SKY, ROOF
    labels[50:70, 30:50] = labels[50:70, 130:150] = WINDOW
    labels[80:320] = grid(4, 3, pitch=60, bay=60)
    labels[185:197] = BALCONY
    labels[335:, 10:110], labels[345:, 130:165] = SHOP, DOOR
    return labels


def certain(labels: np.ndarray, classes: int = len(ECP)) -> np.ndarray:
    """The merits that the labels themselves give."""
    return (labels == np.arange(classes).reshape(-1, 1, 1)).astype(np.float32)


def noisy(labels: np.ndarray, classes: int = 2, *, seed: int = 0) -> np.ndarray:
    """Merits whose likeliest class is wrong at about a tenth of the pixels."""
    noise = np.random.default_rng(seed).normal(0, 1.1, (classes, *labels.shape))
    odds = np.exp(2 * certain(labels, classes) + noise)
    return (odds / odds.sum(axis=0)).astype(np.float32)


def photo(labels: np.ndarray, *, seed: int = 0) -> np.ndarray:
    noise = np.random.default_rng(seed).normal(0, 5, (*labels.shape, 3))
    return (_PAINT[labels] + noise).clip(0, 255).astype(np.uint8)


def seen_from_aside(
    picture: np.ndarray, *, yaw: float, pitch: float, size: tuple[int, int] = (600, 800)
) -> tuple[np.ndarray, np.ndarray]:
    """As a phone's camera would see it, turned by these degrees; and where its corners fall."""
    height, width = picture.shape[:2]
    flat = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    turn = cv2.Rodrigues(np.radians([-pitch, 0, 0]))[0] @ cv2.Rodrigues(np.radians([0, yaw, 0]))[0]
    points = np.c_[(flat - flat.mean(axis=0)) / max(height, width), np.zeros(4)] @ turn.T + [
        0,
        0,
        1.15,
    ]
    corners = (0.8 * max(size) * points[:, :2] / points[:, 2:] + np.array(size) / 2).astype(
        np.float32
    )
    matrix = cv2.getPerspectiveTransform(flat - 0.5, corners - 0.5)
    return cv2.warpPerspective(picture, matrix, size, borderValue=(170, 205, 240)), corners
