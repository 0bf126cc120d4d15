# Tests the book on every push, and publishes main to GitHub Pages.
# Under Settings > Pages, set the source to "GitHub Actions" once.
name: book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      UV_TORCH_BACKEND: cpu # PyPI's torch would bring gigabytes of CUDA libraries
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python tasks.py lint
      - run: python tasks.py test
      - name: Get the measured data, so that the site shows real crops
        run: python tasks.py fetch rdrd
      - name: Build the book, with buttons and downloads that point at this repository
        run: |
          export RADARXAI_REPOSITORY="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          export RADARXAI_SITE="https://$GITHUB_REPOSITORY_OWNER.github.io/${GITHUB_REPOSITORY#*/}"
          python tasks.py book --strict
      - name: Read it in a browser, and grade the assignments
        run: .venv/bin/pytest tests/built/test_site.py tests/built/test_assignments.py
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4

  colab: # Colab opens only files in a repository, so the site's notebooks get a branch of their own
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: colab
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: github-pages
          path: ${{ runner.temp }}
      - run: |
          git switch --orphan colab
          tar --extract --file "$RUNNER_TEMP/artifact.tar" --wildcards '*_exercises.ipynb'
          git add notebooks
          git -c user.name=radarxai -c user.email=radarxai@example.org commit --message "Publish the notebooks"
          git push --force origin colab
