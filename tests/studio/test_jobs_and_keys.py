"""Training, keys and errors, around the stand-in service."""

import pytest
from playwright.sync_api import expect

from support.rig import Rig, script
from support.server import zipped

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("locked"), "--no-workers", api_keys="sesame") as rig:
        yield rig


def choose(page, field, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator(f"#field-{field}").set_input_files(file)


def train(page, rig, name, **entries):
    page.goto(f"{rig.url}/#/run/boundary/train")
    choose(page, "dataset", "set.zip", zipped({"script.json": script(**entries)}))
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Start the job").click()


def test_training_is_watched_then_its_card_read_and_the_model_tried(page, rig):
    gate = rig.folder / "gate-studio"
    train(page, rig, "from-studio", size=11, until=str(gate))
    expect(page.locator(".badge")).to_have_text("running")
    gate.touch()
    expect(page.locator(".card")).to_contain_text("stand-in")
    page.get_by_role("link", name="Try in detect").click()
    choose(page, "image", "script.json", script())
    expect(page.locator(".facts")).to_contain_text("from-studio@1")

    page.get_by_role("link", name="Models").click()
    page.get_by_role("link", name="from-studio@1").click()
    with page.expect_download() as exported:
        page.get_by_role("button", name="Export").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    page.get_by_text("Import a model").click()
    expect(page.get_by_role("link", name="from-studio@1")).to_have_count(0)
    page.get_by_label("Name").fill("again")
    page.get_by_label("File").set_input_files(exported.value.path())
    page.get_by_role("button", name="Import").click()
    expect(page.locator("h1")).to_have_text("Boundary: again@1")


def test_a_job_is_found_again_and_cancelled(page, rig):
    train(page, rig, "endless", seconds=600)
    expect(page.locator(".job")).to_contain_text("working")
    page.get_by_role("link", name="Jobs").click()
    page.get_by_role("link", name="Boundary train").first.click()
    page.get_by_role("button", name="Cancel the job").click()
    expect(page.locator(".job .badge")).to_have_text("cancelled")


def test_the_servers_error_is_shown_as_text(page, rig):
    train(page, rig, MARKUP)
    expect(page.get_by_role("alert")).to_contain_text(f"name: '{MARKUP}' is not a name")
    expect(page.locator("main img[src=x]")).to_have_count(0)


def test_a_key_is_asked_for_until_it_is_right_all_by_keyboard(page, locked):
    page.goto(f"{locked.url}/#/models")
    for key, reason in (("wrong", ""), ("sesame", "not one of this server's")):
        expect(page.get_by_label("API key", exact=True)).to_be_focused()
        expect(page.locator("#key-reason")).to_contain_text(reason)
        page.keyboard.type(key)
        page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="default@0")).to_be_visible()
    page.goto(f"{locked.url}/#/run/boundary/detect")
    choose(page, "image", "script.json", script())
    expect(page.locator(".snippets pre")).to_contain_text("$SHAPEWISE_API_KEY")
    assert "sesame" not in page.content()


def test_the_api_documentation_needs_no_other_host_and_no_key(page, locked):
    page.goto(f"{locked.url}/docs")
    expect(page.get_by_text("/v1/boundary/detect")).to_be_visible()


@pytest.mark.parametrize("path", ["/studio/%2e%2e/server.py", "/docs/%2e%2e/v1/jobs"])
def test_the_open_folders_lead_nowhere_else(locked, path):
    assert locked.http.get(path).status_code == 404
