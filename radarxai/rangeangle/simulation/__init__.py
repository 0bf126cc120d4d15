"""A simulator of road users in front of the ROD2021 radar."""
