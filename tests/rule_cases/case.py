"""The Case record and two short ways to write one."""

from typing import NamedTuple

from feeds import cells, feed


class Case(NamedTuple):
    """`raises` gives exactly `total` notices of `code` and `near_miss` gives none; either may give other codes."""

    code: str
    raises: dict
    near_miss: dict
    total: int = 1
    flags: tuple = ()


def vary(code, build, bad, good, **options):
    """A case whose feeds are `build(bad)` and `build(good)`."""
    return Case(code, build(bad), build(good), **options)


def cell(code, field, bad, good, *blocks, line=2, **options):
    """A case whose feeds differ in one cell, with `field` as "table.column", set after the blocks are applied."""
    table, column = field.split(".")
    return vary(code, lambda value: feed(*blocks, {table: cells(line, **{column: value})}), bad, good, **options)
