"""For every notice code, feeds that raise it and near misses that do not. All are meant to be written as zips."""

from . import agency, calendars, fares, files, flex, ours, pathways, reading, routes, shapes, stops, translations, trips
from .case import Case

_SUBJECTS = (files, reading, agency, stops, routes, trips, shapes, calendars, pathways, fares, flex, translations, ours)

CASES = [case for subject in _SUBJECTS for case in subject.CASES]

__all__ = ["CASES", "Case"]
