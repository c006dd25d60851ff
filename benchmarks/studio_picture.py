"""Remake docs/pictures from the studio's own samples, with the Chromium on the PATH."""

import io
import shutil
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from benchmarks import serving

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
TILE, PAGE = (300, 225), (560, 380)
RESULTS = {
    "boundary/contours": ".sheet",
    "symmetry/detect": ".sheet",
    "descriptor/stereo": ".sheet",
    "descriptor/match": ".sheet",
    "detection/detect": ".sheet",
    "mesh-retrieval/correspond": ".solid",
    "action/recognize": "video:not(form video)",
    "facade-parser/parse": ".sheet",
}
"""A service's page shows the last of its results."""


def main():
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with serving.shapewise() as served, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*quiet, "--enable-unsafe-swiftshader"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        sheet = Image.new("RGB", (4 * TILE[0], 2 * TILE[1]))
        for index, (operation, view) in enumerate(RESULTS.items()):
            page.goto(f"{served.url}/#/run/{operation}")
            page.get_by_role("group", name="Samples").get_by_role("button").first.click()
            shown = page.locator(view)
            shown.wait_for(timeout=120_000)
            shown.evaluate(
                "(view) => { view.pause?.(); view.controls = false; view.currentTime = 0.7 }"
            )
            page.wait_for_timeout(500)
            picture = Image.open(io.BytesIO(shown.screenshot())).convert("RGB")
            picture = ImageOps.crop(picture, 4)  # Its rounded corners.
            tile = ImageOps.pad(picture, TILE, Image.Resampling.LANCZOS, color="#101413")
            sheet.paste(tile, (index % 4 * TILE[0], index // 4 * TILE[1]))
            picture.thumbnail(PAGE, Image.Resampling.LANCZOS)
            picture.save(PICTURES / f"{operation.partition('/')[0]}.jpg", quality=85)
        sheet.save(PICTURES / "results.jpg", quality=88)
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=PICTURES / "studio.jpg", quality=85)


if __name__ == "__main__":
    main()
