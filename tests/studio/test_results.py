"""Each service's samples, views and downloads, on the whole product."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from shapewise_core.contract.operations import catalogue, service_names
from shapewise_core.media.box_masks import run_lengths
from shapewise_core.media.images import encode_png
from support.clips import texture
from support.programs import program


def sample(page, server, title):
    page.goto(f"{server.url}/#/run/{title.replace(' ', '/')}")
    page.get_by_role("group", name="Samples").get_by_role("button").first.click()
    settled(page)


def settled(page):
    expect(page.locator(".downloads, .error").first).to_be_visible()
    expect(page.locator(".busy")).to_have_count(0)
    assert not page.locator(".error").all_inner_texts()


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    settled(page)


def picture(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), int)


def fact(page, name):
    return page.locator(".facts div").filter(has=page.get_by_text(name, exact=True)).locator("dd")


def downloaded(page, suffix):
    with page.expect_download() as coming:
        page.get_by_role("button", name=f"Download {suffix}").click()
    return coming.value.path().read_bytes()


@pytest.mark.parametrize(
    "title",
    ["boundary contours", "symmetry detect", "descriptor match", "descriptor stereo"],
)
def test_a_sample_fills_every_tab(page, server, title):
    sample(page, server, title)
    assert picture(page.locator(".frame")).std() > 20
    for name in page.get_by_role("tablist").first.get_by_role("tab").all_inner_texts()[::-1]:
        tab(page, name)


def test_every_service_has_a_sample_and_every_option_a_labelled_control(page, server):
    page.goto(server.url)
    expect(page.locator(".services .panel:has(.button)")).to_have_count(len(service_names()))
    for operation in catalogue().values():
        if operation.group in service_names() and operation.http_method == "POST":
            page.goto(f"{server.url}/#/run/{operation.group}/{operation.name}")
            expect(page.locator("h1")).to_contain_text(f": {operation.name}")
            labels = page.locator(".field > label").evaluate_all(
                "all => all.map(l => l.control.id)"
            )
            assert set(labels) == {f"field-{n}" for n in operation.form_fields if n != "accept"}


def test_the_threshold_thins_the_overlay_and_the_keyboard_zooms_it(page, server):
    sample(page, server, "boundary detect")

    def ink(threshold):
        page.get_by_role("slider", name="Threshold").fill(threshold)
        return (picture(page.locator(".frame")) @ [1, 1, -2] > 380).sum()

    assert ink("0.1") > ink("0.7") > ink("1")
    width = page.locator(".sheet").bounding_box()["width"]
    page.locator(".frame").press("+")
    assert page.locator(".sheet").bounding_box()["width"] == pytest.approx(1.5 * width, abs=1)
    assert Image.open(io.BytesIO(downloaded(page, ".png"))).size == (600, 400)
    assert np.load(io.BytesIO(downloaded(page, ".npz")))["strength"].shape == (400, 600)


def test_detections_show_their_parts_above_a_score(page, server):
    sample(page, server, "detection detect")
    found = json.loads(downloaded(page, ".json"))["detections"]
    expect(page.locator(".object:not(.gone)")).to_have_count(4)
    expect(page.locator(".parts rect")).to_have_count(sum(len(each["parts"]) for each in found))
    page.get_by_role("slider", name="Score").press("End")
    expect(page.locator(".object:not(.gone)")).to_have_count(0)


def test_a_mesh_turns_by_keyboard(page, server):
    sample(page, server, "mesh-retrieval describe")
    before = picture(view := page.locator(".solid"))
    assert (before.max(axis=2) > 120).mean() > 0.03
    for _ in range(4):
        view.press("ArrowRight")
    assert (abs(picture(view) - before).max(axis=2) > 40).mean() > 0.02


def test_search_ranks_thumbnails_and_the_collection_can_be_browsed(page, server):
    sample(page, server, "mesh-retrieval search")
    assert sorted(page.locator(".thumbnails strong").all_inner_texts()[:3]) == [
        f"dog-{pose}.obj" for pose in (1, 2, 3)
    ]
    expect(page.locator(".thumbnails img[src]")).to_have_count(10)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Collections").click()
    page.get_by_role("link", name="sample-creatures").click()
    page.get_by_role("button", name="Remove dog-2.obj").click()
    expect(page.locator(".thumbnails li")).to_have_count(11)
    page.get_by_role("button", name="Delete the collection").click()
    expect(page.locator("h1")).to_have_text("Collections")
    expect(page.get_by_role("link", name="sample-creatures")).to_have_count(0)


def test_a_facade_has_a_tree_a_model_corners_and_strokes(page, server):
    sample(page, server, "facade-parser parse")
    expect(fact(page, "Columns")).to_have_text("5")
    tab(page, "Tree")
    whole = page.locator("rect.chosen").get_attribute("height")
    page.locator(".tree summary").nth(1).focus()
    assert float(page.locator("rect.chosen").get_attribute("height")) < float(whole)
    tab(page, "3D")
    assert picture(page.locator(".solid")).std() > 20

    page.get_by_role("button", name="Paint strokes").click()
    frame = page.locator(".paint").bounding_box()
    for name, start, stop in (
        ("Wall", (84, 150), (84, 480)),
        ("Window", (34, 215), (34, 240)),
        ("Sky", (20, 20), (400, 20)),
    ):
        page.get_by_role("button", name=name, exact=True).click()
        for (x, y), press in ((start, page.mouse.down), (stop, page.mouse.up)):
            page.mouse.move(
                frame["x"] + x * frame["width"] / 420, frame["y"] + y * frame["height"] / 600
            )
            press()
    page.get_by_role("button", name="Use these strokes").click()
    settled(page)
    expect(page.locator(".snippets pre")).to_contain_text("strokes=@")
    expect(fact(page, "Model")).to_have_count(0)

    page.get_by_role("button", name="Set corners").click()
    page.get_by_role("button", name="Top left corner").press("ArrowRight")
    page.get_by_role("button", name="Use these corners").click()
    settled(page)
    assert page.locator("#field-corners").input_value().startswith("45, 60, 378, 60")


def test_an_actions_overlay_plays(page, server):
    page.goto(f"{server.url}/#/run/action/recognize")
    page.get_by_role("button", name="Drawn pull-up").click()
    settled(page)
    expect(page.locator(".chance")).to_have_count(5)
    expect(page.locator("video")).to_have_js_property("videoWidth", 640)
    expect(page.locator("video")).not_to_have_js_property("currentTime", 0)


def test_a_dropped_file_is_offered_its_operations_and_the_copied_calls_run(page, server, tmp_path):
    name = 'it\'s <i>"$(x)"; é.png'
    (tmp_path / name).write_bytes(content := encode_png(texture(0, 48, 64)))
    page.goto(server.url)
    dropped = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(bytes)], name, { type: "image/png" }));
            return transfer;
        }""",
        [name, list(content)],
    )
    page.locator(".drop.large").dispatch_event("drop", {"dataTransfer": dropped})
    page.get_by_role("button", name="Boundary detect").click()
    settled(page)
    page.get_by_text("More options").click()
    page.get_by_label("Thin").uncheck()
    page.get_by_label("Max side").fill("40")
    page.get_by_label("Max side").press("Enter")
    expect(fact(page, "Working width")).to_have_text("40")
    expected = downloaded(page, ".png")
    expect(page.locator("main i")).to_have_count(0)

    program("curl")
    for language, command in (("curl", ["sh", "-c"]), ("Python", [sys.executable, "-c"])):
        page.get_by_role("tab", name=language).click()
        page.get_by_role("button", name="Copy").click()
        code = page.evaluate("navigator.clipboard.readText()")
        subprocess.run(
            [*command, code], cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, check=True
        )
        assert Path(tmp_path, "result.png").read_bytes() == expected
        Path(tmp_path, "result.png").unlink()


@pytest.mark.parametrize("address", ["", "run/boundary/detect?sample=Cat", "models", "jobs"])
def test_a_narrow_screen_needs_no_sideways_scrolling(page, server, address):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{server.url}/#/{address}")
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator(".busy")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_mask_is_drawn_where_its_run_lengths_say(page, server):
    mask = texture(3, 40, 60)[..., 0] > 128
    mask[:, 20:23] = True
    page.goto(server.url)
    drawn = page.evaluate(
        """async (mask) => {
            const { maskOf } = await import("./studio/views/masks.js");
            const pen = new OffscreenCanvas(60, 40).getContext("2d");
            pen.fill(new Path2D(maskOf(mask).getAttribute("d")));
            return [...pen.getImageData(0, 0, 60, 40).data.filter((_, at) => at % 4 === 3)];
        }""",
        {"size": [40, 60], "counts": run_lengths(mask, (0, 0), (60, 40))},
    )
    assert np.array_equal(np.reshape(drawn, (40, 60)) > 128, mask)
