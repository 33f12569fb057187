"""The Sphinx settings of the manual's site. `make docs` builds it, and fails on any warning."""

from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref

import corrpipe

#: The pages of docs/, as the sidebar lists them. A page that is missing here fails the build.
CONTENTS = {
    "Walk-throughs": "clean positives audit monthly",
    "Reference": "glossary trust review commands pipeline input python mlflow releases",
    "Special cases": "structure selected classes text sweeps dask plugins",
    "From the code": "options api results contracts",
    "Why it works": "method benchmarks",
    "Development": "contributing",
}

project = html_title = "corrpipe"
release = corrpipe.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]

# The source is the whole repository, so that a link leads where it does on a git host.
root_doc = "README"
include_patterns = ["README.md", "docs/*.md", "docs/*.rst"]
exclude_patterns = [".*", "build", "mlruns"]

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False

# Headings get the anchors that a git host gives them, and an <img> is checked like any other image.
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]
# Typography would turn the two hyphens of a flag into a dash.
smartquotes = False

# The docstrings are in NumPy's style, give each type in words, and put code between single backticks.
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = add_module_names = False
toc_object_entries_show_parents = "hide"


def add_contents(app, page, source):
    """Give the README the sidebar's contents, so that the file itself stays plain Markdown."""
    if page == root_doc:
        for caption, pages in CONTENTS.items():
            entries = "".join(f"docs/{name}\n" for name in pages.split())
            source[0] += f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n{entries}```\n"


def unlink_folders(app, doctree):
    """Keep only the text of a link to a folder of the repository, which the site has no page for."""
    here = Path(app.env.doc2path(app.env.docname)).parent
    for link in list(doctree.findall(pending_xref)):
        if link["reftype"] == "myst" and (here / link["reftarget"]).is_dir():
            link.replace_self([nodes.inline(text=link.astext())])


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("doctree-read", unlink_folders)
