import ast
import graphlib
from importlib import import_module
from pathlib import Path

import pytest

import sociallearn

ROOMS = [
    *("support", "data", "designs", "compiler", "regression", "models", "inference", "results"),
    *("simulation", "studies", "report", "api", "papers", "experiment", "cli"),
]
USERS = ("papers", "experiment", "cli")
PUBLIC = [
    f"sociallearn{name}"
    for name in (
        *("", ".designs", ".rules", ".output", ".report", ".live", ".farming", ".experiment"),
        *(".papers.deffner2020", ".papers.gildea2025"),
    )
]
SOURCE = Path(sociallearn.__file__).parent
FILES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imports(path):
    """Each module and name, wherever it stands: also in a function or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((module, alias.name) for alias in node.names)


def own_imports(module):
    return [each for each in imports(FILES[module]) if each[0].split(".")[0] == "sociallearn"]


def home(module, name):
    """The file that a name comes from, looking through the stubs of modules that load lazily."""
    if f"{module}.{name}" in FILES:
        return f"{module}.{name}"
    stub = FILES[module].with_suffix(".pyi")
    package = module if stub.stem == "__init__" else module.rpartition(".")[0]
    lazy = {each: package + inner for inner, each in imports(stub)} if stub.exists() else {}
    return lazy.get(name, module)


def room(module):
    name = [*module.split("."), ""][1]
    return name if name in ROOMS else "api"  # the public modules at the top


def test_a_room_imports_only_from_those_before_it():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == set(ROOMS)
    for module in FILES.keys() - {"sociallearn.__main__"}:
        assert "nutpie" not in [each.split(".")[0] for each, _ in imports(FILES[module])], module
        for wanted in (home(*each) for each in own_imports(module)):
            assert ROOMS.index(room(wanted)) <= ROOMS.index(room(module)), (module, wanted)


def test_no_files_import_each_other_in_a_circle():
    graph = {module: {home(*each) for each in own_imports(module)} for module in FILES}
    graphlib.TopologicalSorter(graph).prepare()


def test_no_private_name_is_imported():
    names = [(module, name) for module in FILES for _, name in own_imports(module)]
    assert not [each for each in names if each[1].startswith("_") and each[1] != "__version__"]


@pytest.mark.parametrize("user", USERS)
def test_papers_experiment_and_cli_use_only_the_public_api(user):
    for module in (each for each in FILES if room(each) == user):
        for source, name in own_imports(module):
            if room(source) != user:
                assert source in PUBLIC, (module, source)
                assert name in ("", *import_module(source).__all__), (module, source, name)
