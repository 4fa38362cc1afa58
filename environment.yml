# conda env create -f environment.yml && conda activate hubble-gp
# pyproject.toml lists the dependencies, and pip installs them.
name: hubble-gp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14 # the newest for which GPy has wheels
  - make
  - pip
  - pip:
      - --editable .
