"""Sphinx's settings. The repository's top is the source, so links are the same in both."""

import shutil
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

project = html_title = "sociallearn"
root_doc = "README"
include_patterns = ["*.md", "docs/**", "examples/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
html_theme = "furo"
html_copy_source = False
html_math_renderer = "mathml"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False  # they would turn an option's two hyphens into a dash
default_role = "literal"
autodoc_default_options = {"members": True, "exclude-members": "set, model_config, model_post_init"}
autodoc_typehints = "none"  # the docstrings give the types
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

MENU = {
    "Learn": ["docs/tutorial", "docs/glossary"],
    "Guides": [
        *(f"docs/guides/{name}" for name in ("lab-study", "field-log", "planning", "comparing")),
        *(f"docs/guides/{name}" for name in ("own-rule", "manuscript", "other-tools")),
        "examples/README",
    ],
    "Reference": [
        *("docs/data", "docs/models", "docs/formulas", "docs/ccm", "docs/rules", "docs/fitting"),
        *("docs/sampling", "docs/validation", "docs/checks", "docs/designs", "docs/simulation"),
        *("docs/power", "docs/experiment", "docs/experiment-online"),
        *("docs/reproductions", "docs/reference", "docs/commands", "docs/api"),
    ],
    "The project": [
        *("docs/methods", "docs/performance", "CONTRIBUTING", "docs/architecture", "CHANGELOG")
    ],
}


def add_menu(app, name, source):
    """Here rather than in the pages, which are also read as plain files."""
    menus = {"README": MENU, "examples/README": {"Examples": ["*/README"]}}
    for caption, pages in menus.get(name, {}).items():
        lines = ["```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages, "```"]
        source[0] += "\n" + "\n".join(lines) + "\n"


def write_mathml(writer, node):
    """Browsers draw MathML themselves, so equations need no script from another host."""
    block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if block else "inline")
    writer.body.append(f'<div style="overflow-x: auto">{mathml}</div>' if block else mathml)
    raise nodes.SkipNode


def add_index(app, error):
    if not error:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("source-read", add_menu)
    app.connect("build-finished", add_index)
