"""Feedback on the chapters' exercises, and the student's version of a chapter."""

from radarxai.coursework.feedback import check

__all__ = ["check"]
