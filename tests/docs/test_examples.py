"""The manual's examples, typed as they stand, in a folder that holds the files which they name."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import examples
from support.programs import program
from support.server import Server

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
ELSEWHERE = ("make ", ". .venv/", "docker ", "kubectl ", "python -m benchmarks")
"""`.ci/run` calls make. The others need a Docker engine, a cluster or hours."""
TUNES_A_NETWORK = ("shapewise symmetry train", "shapewise facade-parser train")


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    """The examples store models and collections under plain names."""
    with Server(tmp_path_factory.mktemp("manual")) as server:
        yield server


class Terminal:
    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.environment = server.environment | {"PATH": path, "no_proxy": "*"}

    def run(self, *words, **variables):
        ports = {"localhost:8000": self.server.url[7:], "localhost:50051": self.server.grpc_address}
        words = [re.sub("|".join(ports), lambda m: ports[m[0]], word) for word in words]
        done = subprocess.run(
            words, cwd=self.folder, env=self.environment | variables, capture_output=True, text=True
        )
        assert not done.returncode, f"{words[-1]}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def type(self, line):
        line = line.replace("curl ", f"{program('curl')} -sS --fail-with-body ")
        line += " --steps 2" * line.startswith(TUNES_A_NETWORK)
        output = self.run("bash", "-c", line)
        if job := re.match(r'\{"id": "(\w+)"', output):
            self.environment["ID"] = job[1]
            assert self.server.ended(job[1])["state"] == "succeeded", line
        for name in re.findall(r" -o (\S+)", line):
            assert (self.folder / name).stat().st_size, line


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if blocks(page)])
def test_every_example_runs(name, own_server, tmp_path, request):
    text = "".join(block for _, block in blocks(PAGES[name]))
    examples.lay_out(tmp_path, name, text)
    if "car_final.mat" in text:
        released = request.getfixturevalue("datasets") / "dpm_models/voc-release5/car_final.mat"
        (tmp_path / released.name).symlink_to(released)
    terminal = Terminal(own_server, tmp_path)
    for language, block in blocks(PAGES[name]):
        if language == "python":
            terminal.run(sys.executable, "-c", block, SHAPEWISE_SERVER=own_server.url)
        else:
            for line in block.splitlines():
                if line and not line.startswith(ELSEWHERE):
                    terminal.type(line.partition("  #")[0])


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text()):
        target = PAGES[name].parent / file if file else PAGES[name]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
