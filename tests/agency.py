"""An agency's timetable, taps, devices, positions and settlements, loaded and joined by the real program."""

import json
from datetime import datetime

from feeds import DATE
from records import KEY, Feed
from snapshots import position, snapshot

METRE = 1 / 111_195  # Of latitude.
EAST_METRE = 1 / 85_180  # Of longitude, at the test feed's latitude.


def at(clock, day=DATE, offset="-05:00"):
    return f"{day}T{clock}{offset}"


def tap(name, when, device="D1", **changes):
    when = when if "T" in when else at(when)
    usual = {"transaction_id": name, "tap_timestamp": when, "device_id": device, "fare_media_type": "card"}
    return usual | {"amount": "2.75"} | changes


def settlement(name, amount="2.75", day=DATE, **changes):
    usual = {"settlement_id": f"S-{name}-{day}", "business_date": day, "amount": amount, "transaction_id": name}
    return usual | changes


def mount(device, since="2026-01-01", **changes):
    return {"device_id": device, "valid_from": since} | changes


def seen(when, north, trip="T1", vehicle="bus-1", east=0, **fields):
    """A position, in metres from the first stop."""
    second = int(datetime.fromisoformat(when if "T" in when else at(when)).timestamp())
    return second, position(vehicle, 40 + north * METRE, -75 + east * EAST_METRE, trip, timestamp=second, **fields)


class Agency:
    def __init__(self, lake):
        self.lake, self.flags = lake, {}
        self.taps = Feed(lake, "fare-taps", "taps")
        self.settlements = Feed(lake, "settlements", "vendor")

    def devices(self, *mounts):
        Feed(self.lake, "devices", "devices").ingest(list(mounts))
        self.flags["--devices"] = "devices"

    def positions(self, *sightings):
        self.lake.inputs += 1
        folder = self.lake.path.parent / f"snapshots-{self.lake.inputs}"
        folder.mkdir()
        for second in {second for second, _ in sightings}:
            entities = [entity for when, entity in sightings if when == second]
            (folder / f"{second}.pb").write_bytes(snapshot(second, *entities))
        self.lake.gateline("ingest", folder, "--feed", "buses", "--kind", "gtfs-rt", "--lake", self.lake.path)
        self.flags["--positions"] = "buses"

    def command(self, name, *flags, first=DATE, last=None, **options):
        days = ("--from", first, "--to", last or first) if first else ()
        return self.lake.gateline(name, "--taps", "taps", "--lake", self.lake.path, *days, *flags, **options)

    def align(self, *flags, **options):
        feeds = [word for pair in self.flags.items() for word in pair]
        done = self.command("align", "--schedule", "metro", "--format", "json", *feeds, *flags, **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def aligned(self, columns):
        """By transaction_id, each of which must be there once."""
        rows = self.taps.select(f"transaction_id, {columns}", root="valid/fares/aligned_taps")
        assert len({row[0] for row in rows}) == len(rows)
        return {name: values[0] if len(values) == 1 else tuple(values) for name, *values in rows}

    def reconcile(self, *flags, zone="America/New_York", key=KEY, **options):
        arguments = ("--settlements", "vendor", "--timezone", zone, "--format", "json", *flags)
        done = self.command("reconcile", *arguments, env={"GATELINE_KEY": key}, **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def items(self, columns="transaction_id, class, variance::decimal(18, 2)::text"):
        return self.taps.select(columns, root="valid/fares/open_items")
