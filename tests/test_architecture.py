import ast
from pathlib import Path

import sociallearn

ROOMS = [
    "support",
    "data",
    "designs",
    "compiler",
    "regression",
    "models",
    "inference",
    "results",
    "simulation",
    "studies",
    "report",
    "api",
    "papers",
    "experiment",
    "cli",
]
SOURCE = Path(sociallearn.__file__).parent


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


def test_a_room_imports_only_from_those_before_it():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(ROOMS)
    for place, room in enumerate(ROOMS):
        for path in (SOURCE / room).rglob("*.py"):
            for package, *inner in imports(path):
                assert package != "nutpie", path
                if package == "sociallearn":
                    wanted = inner[0] if inner and inner[0] in ROOMS else "api"  # a public name
                    assert ROOMS.index(wanted) <= place, f"{path} imports {wanted}"
