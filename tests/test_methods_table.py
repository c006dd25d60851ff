import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_every_module_in_the_table_of_methods_exists():
    links = re.findall(r"\[`([^`]+)`\]\(([^)]+)\)", (DOCS / "methods.md").read_text())
    assert links
    assert [
        path for name, path in links if not (path.endswith(name) and (DOCS / path).exists())
    ] == []
