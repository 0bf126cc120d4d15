"""`radarxai fetch`: one file for each data set."""
