"""The site, which `make docs` builds. Its source is the whole repository, so that a link between
pages, results and figures works both there and here."""

from importlib import metadata

project = html_title = "wlmc"
release = metadata.version("wlmc")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "docs/index"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/**",
    "data/bundled/README.md",
    "results/*/*.md",
]
# Sphinx would otherwise walk through every file of these.
exclude_patterns = [".*", "dist", "logs", "data/[!b]*"]
# The pages of results are reached by links, and not from the table of contents.
suppress_warnings = ["toc.not_included"]
myst_heading_anchors = 3
smartquotes = False  # They would turn a flag's two hyphens into a dash.

default_role = "py:obj"
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False
