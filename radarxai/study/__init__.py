"""What the notebooks share: profiles, cached steps, the claims ledger and the page."""
