"""Remake the pictures in docs/ from the studio's own samples, with the Chromium on the PATH."""

import io
import shutil
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from benchmarks import serving

DOCS = Path(__file__).parents[1] / "docs"
TILE = 400, 300
RESULTS = [
    ("boundary/contours", ".sheet"),
    ("symmetry/detect", ".sheet"),
    ("descriptor/stereo", ".sheet"),
    ("detection/detect", ".sheet"),
    ("mesh-retrieval/correspond", ".solid"),
    ("facade-parser/parse", ".sheet"),
]


def main():
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with serving.shapewise() as served, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*quiet, "--enable-unsafe-swiftshader"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        sheet = Image.new("RGB", (3 * TILE[0], 2 * TILE[1]))
        for index, (operation, view) in enumerate(RESULTS):
            page.goto(f"{served.url}/#/run/{operation}")
            page.get_by_role("group", name="Samples").get_by_role("button").first.click()
            picture = Image.open(io.BytesIO(page.locator(view).screenshot(timeout=120_000)))
            tile = ImageOps.pad(picture, TILE, Image.Resampling.LANCZOS, color="#101413")
            sheet.paste(tile, (index % 3 * TILE[0], index // 3 * TILE[1]))
        sheet.save(DOCS / "results.jpg", quality=88)
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=DOCS / "studio.jpg", quality=85)


if __name__ == "__main__":
    main()
