# Builds the wheels and the source distribution, scores the example with each, and runs the tests
# on the oldest and the newest Python.
# A version tag also publishes them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64 }
          - { runner: ubuntu-24.04-arm, target: aarch64 }
          - { runner: macos-15-intel, target: x86_64 }
          - { runner: macos-15, target: aarch64 }
          - { runner: windows-2025, target: x64 }
          - { runner: windows-11-arm, target: aarch64 }
          # A free-threaded Python cannot load an abi3 wheel.
          - { runner: ubuntu-24.04, target: x86_64, python: "3.14t" }
          - { runner: ubuntu-24.04-arm, target: aarch64, python: "3.14t" }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python || '3.12' }}
      - name: Make the README's links work on PyPI
        run: python .github/absolute_links.py README.md
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --locked --out dist ${{ matrix.python && format('-i python{0}', matrix.python) }}
      - name: Install the wheel
        if: ${{ !matrix.python }}
        run: python -m pip install dist/*.whl
      # Free-threaded Python would have to build spaCy, which the example does not use.
      - name: Install the wheel without spaCy
        if: ${{ matrix.python }}
        run: |
          python - > requirements.txt <<'END'
          import tomllib
          with open("pyproject.toml", "rb") as file:
              needed = tomllib.load(file)["project"]["dependencies"]
          print(*(line for line in needed if not line.startswith("spacy")), sep="\n")
          END
          python -m pip install --requirement requirements.txt
          python -m pip install --no-deps dist/*.whl
      - name: Score the example
        run: python -m capscore score examples/candidates.json examples/references.json
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}${{ matrix.python }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - name: Make the README's links work on PyPI
        run: python .github/absolute_links.py README.md
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Score the example
        run: |
          python -m pip install dist/*.tar.gz
          python -m capscore score examples/candidates.json examples/references.json
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  tests:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.15"]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python dev.py test

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [wheel, source, tests]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
