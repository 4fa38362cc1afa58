format: jb-book
root: index
parts:
  - caption: The reproduction
    chapters:
      - file: paper
      - file: 01-data
      - file: 02-vanilla-gp
      - file: 03-likelihood-tables
      - file: explore
      - file: 04-abc-smc-cc
      - file: 05-abc-smc-sne
      - file: 06-ga-trials
  - caption: The audit
    chapters:
      - file: 07-kernel-evidence
      - file: 08-scorecard
  - caption: Beyond the paper
    chapters:
      - file: 09-calibration
      - file: 10-expansion-history
      - file: 11-dark-energy
      - file: 12-calibration-and-geometry
      - file: 13-kernel-search
  - caption: The guide
    chapters:
      - file: guide/install
      - file: guide/rerun
      - file: guide/your-data
      - file: guide/methods
      - file: guide/kernels
      - file: guide/gapp
      - file: guide/reconstruction
      - file: guide/extending
      - file: guide/dark-energy
      - file: guide/coverage
      - file: guide/api
      - file: guide/performance
      - file: guide/architecture
      - file: bibliography
