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
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make lint
      - name: Fetch the publishers' files, which the tests need
        run: |
          for name in pantheon-binned pantheon-stat pantheon-plus des-dovekie; do
            .venv/bin/hubble-gp data "$name"
          done
        env:
          HUBBLE_GP_CACHE: ${{ runner.temp }}/hubble-gp
      - name: Test, and build the book from the checkout and from a wheel
        run: bash .ci/run
        env:
          HUBBLE_GP_DATA: ${{ runner.temp }}/hubble-gp/downloads
      - uses: actions/upload-pages-artifact@v3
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
        uses: actions/deploy-pages@v4
