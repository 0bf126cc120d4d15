"""The sizes of a run, and the data and trainings that several chapters share."""
