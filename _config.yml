title: radarxai
author: the radarxai developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.venv, _build, .pytest_cache, assignments, exercises, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: "off" # papermill has run them already

parse:
  myst_enable_extensions: [dollarmath, colon_fence]

sphinx:
  extra_extensions:
    - radarxai.build.website
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx-mathjax-offline # so that no page makes an outside request
  recursive_update: true
  config:
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: [] # or there are two search bars
      logo: { text: "radarxai: how neural networks see radar" }
    autodoc_typehints: none
    napoleon_google_docstring: false
    napoleon_use_ivar: true
    nitpick_ignore_regex: [["py:.*", ".*"]] # shapes stand where Sphinx expects types
    autodoc_member_order: bysource
    add_module_names: false
    toc_object_entries: false
    default_role: code
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
