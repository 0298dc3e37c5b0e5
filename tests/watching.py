"""Runs the program at a chosen time, and reads what `status` and the metrics say."""

import json
import math
import re
import time
from datetime import datetime

from exports import clock

NOW = "2026-03-10 12:00:00"


def at(when):
    """The environment for a program whose clock starts just after a time in UTC."""
    return clock(0) | {"SECONDS_AHEAD": str(math.ceil(datetime.fromisoformat(f"{when}Z").timestamp() - time.time()))}


def march(day, hour=6):
    return at(f"2026-03-{day:02} {hour:02}:00:00")


def statuses(lake, *flags, status=0, now=NOW):
    """The JSON line of each feed, by ID. With no `now`, the clock is the machine's."""
    done = lake.gateline("status", "--lake", lake.path, "--format", "json", *flags, status=status, env=now and at(now))
    return {line["feed_id"]: line for line in map(json.loads, done.stdout.splitlines())}


def has(line, **expected):
    """Times are compared to the minute."""
    shown = {name: line[name] for name in expected}
    shown |= {name: value[:16] for name, value in shown.items() if re.fullmatch(r"\d{4}-.*Z", str(value))}
    assert shown == expected, shown


class Metrics:
    def __init__(self, text):
        self.text = text
        self.series = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))

    def __call__(self, name, **labels):
        """The sum of the series that have these labels, or None if there is none."""
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        values = [
            float(value)
            for series, value in self.series.items()
            if series.split("{")[0] == f"gateline_{name}" and all(label in series for label in wanted)
        ]
        return sum(values) if values else None


def metrics(lake, now=NOW):
    statuses(lake, "--metrics", "out.prom", status=None, now=now)
    return Metrics((lake.path.parent / "out.prom").read_text())
