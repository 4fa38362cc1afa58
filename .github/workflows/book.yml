# Lints, tests and builds the book, and publishes the main branch's on GitHub Pages.
# In the repository's settings, set Pages > Source to "GitHub Actions".
name: book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: book-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"] # the two ends of requires-python
    env:
      HUBBLE_GP_OFFLINE: "0" # so the published book has the paper's supernovae, or the tests fail
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - name: Lint, test, and build the book from the checkout and from a wheel
        run: PYTHON=python3 bash .ci/run
      - if: strategy.job-index == 0
        run: make test-lowest
      - if: strategy.job-index == 0
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
