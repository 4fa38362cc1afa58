# `hubble-gp book` copies this folder, adds the executed notebooks and their results, and renders it.
title: hubble-gp
author: the hubble-gp developers
copyright: "2027"
only_build_toc_files: true

# The project's address, such as https://github.com/OWNER/hubble-gp. Once it is set, each chapter
# gets buttons for its source and for Binder.
repository:
  url: ""
  branch: main

execute:
  execute_notebooks: "off" # papermill has run them
  stderr_output: remove-warn

html:
  home_page_in_navbar: true

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's defaults, less Thebe, which throws a script error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - analysis.publishing.extension
    language: en_GB
    numfig: false # figures keep the paper's numbers
    suppress_warnings: [myst.domains]

    # Without linkify and substitution, a user's file name cannot become a link or a template.
    myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    copybutton_prompt_text: "$ "
    mathjax_path: mathjax.js
    mathjax3_config:
      options: { enableMenu: false } # its entries would load further scripts
      svg: { fontCache: global }

    bibtex_bibfiles: [references.bib]
    bibtex_default_style: alphabetical
    bibtex_reference_style: round

    default_role: code
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    autodoc_member_order: bysource
    add_module_names: false
    napoleon_use_ivar: true
    napoleon_use_param: false # or parameters that share a description each repeat it

    html_context: { default_mode: auto }
    html_search_language: en
    html_use_index: false
    html_copy_source: false
    html_show_sourcelink: false
    html_favicon: _static/favicon.svg
    html_extra_path: [_extra]
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
      use_fullscreen_button: false
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
