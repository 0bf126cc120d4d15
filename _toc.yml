format: jb-book
root: book/welcome
parts:
  - caption: Start here
    chapters:
      - file: book/getting-started
      - file: book/teaching
  - caption: Primer
    chapters:
      - file: notebooks/primer/01_chirps
  - caption: Concepts in a radar detector
    chapters:
      - file: notebooks/concepts/01_maps
      - file: notebooks/concepts/02_detector
      - file: notebooks/concepts/03_tcav
      - file: notebooks/concepts/04_basic
      - file: notebooks/concepts/05_basic_tcav
      - file: notebooks/concepts/06_toy
      - file: notebooks/concepts/07_centroids
      - file: notebooks/concepts/08_clustering
      - file: notebooks/concepts/09_entropy
      - file: notebooks/concepts/10_composite_tcav
      - file: notebooks/concepts/11_ablation
      - file: notebooks/concepts/12_remedy
  - caption: Input formats for micro-Doppler
    chapters:
      - file: notebooks/doppler/01_signatures
      - file: notebooks/doppler/02_formats
      - file: notebooks/doppler/03_single
      - file: notebooks/doppler/04_multi
      - file: notebooks/doppler/05_errors
      - file: notebooks/doppler/06_saliency
      - file: notebooks/doppler/07_choices
  - caption: A shortcut in a real radar
    chapters:
      - file: notebooks/measured/01_classifier
      - file: notebooks/measured/02_learned
      - file: notebooks/measured/03_cure
  - caption: Beyond the papers
    chapters:
      - file: notebooks/beyond/01_trust
      - file: notebooks/beyond/02_shortcut
      - file: notebooks/beyond/03_phase
      - file: notebooks/beyond/04_recipe
      - file: notebooks/beyond/05_own
      - file: notebooks/beyond/06_transfer
  - caption: What held up
    chapters:
      - file: notebooks/beyond/scorecard
      - file: book/measured
  - caption: Manual
    chapters:
      - file: book/rod2021
      - file: book/data
      - file: book/rdrd
      - file: book/long-runs
      - file: book/explainers
      - file: book/extending
      - file: book/api
      - file: book/choices
      - file: book/claims
      - file: book/performance
      - file: book/contributing
  - caption: To look up
    chapters:
      - file: book/glossary
      - file: book/references
