"""What the commands do: run the notebooks, build the site, copy the book and fetch data."""
