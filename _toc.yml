format: jb-book
root: book/welcome
parts:
  - caption: Start here
    chapters:
      - file: book/getting-started
  - caption: Primer
    chapters:
      - file: notebooks/primer/01_chirps
  - caption: Input formats for micro-Doppler
    chapters:
      - file: notebooks/doppler/01_signatures
      - file: notebooks/doppler/02_formats
      - file: notebooks/doppler/03_single
      - file: notebooks/doppler/04_multi
      - file: notebooks/doppler/05_errors
      - file: notebooks/doppler/06_saliency
      - file: notebooks/doppler/07_choices
  - caption: What held up
    chapters:
      - file: notebooks/beyond/scorecard
      - file: book/measured
  - caption: Manual
    chapters:
      - file: book/data
      - file: book/choices
      - file: book/claims
      - file: book/performance
      - file: book/contributing
      - file: book/references
