"""A simulator of people in front of the Glasgow radar."""
