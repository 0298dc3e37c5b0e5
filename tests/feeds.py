"""A small clean GTFS feed, and edits that turn it into the feed a test needs."""

import re
import zipfile
from pathlib import Path

DATE = "2026-03-02"  # A Monday.

# The line runs due north, so that a distance along it is a plain difference of latitudes.
BASE = {
    "agency.txt": """\
agency_id,agency_name,agency_url,agency_timezone,agency_lang
A,Alder Valley Transit,https://example.org/,America/New_York,en
""",
    "stops.txt": """\
stop_id,stop_name,stop_lat,stop_lon
S1,Mill Pond,40.0000,-75.0000
S2,Quarry Road,40.0045,-75.0000
S3,Town Hall,40.0090,-75.0000
S4,North Orchard,40.0135,-75.0000
""",
    "routes.txt": """\
route_id,agency_id,route_short_name,route_long_name,route_type,route_color,route_text_color
R1,A,1,Orchard Line,3,003366,FFFFFF
""",
    "calendar.txt": """\
service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date
WK,1,1,1,1,1,0,0,20260101,20261231
""",
    "trips.txt": """\
route_id,service_id,trip_id,trip_headsign,shape_id
R1,WK,T1,North Orchard,SH1
R1,WK,T2,North Orchard,SH1
""",
    "stop_times.txt": """\
trip_id,arrival_time,departure_time,stop_id,stop_sequence,shape_dist_traveled
T1,08:00:00,08:00:00,S1,1,0
T1,08:02:00,08:02:00,S2,2,500
T1,08:04:00,08:04:00,S3,3,1000
T1,08:06:00,08:06:00,S4,4,1500
T2,09:00:00,09:00:00,S1,1,0
T2,09:02:00,09:02:00,S2,2,500
T2,09:04:00,09:04:00,S3,3,1000
T2,09:06:00,09:06:00,S4,4,1500
""",
    "shapes.txt": """\
shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence,shape_dist_traveled
SH1,40.0000,-75.0000,1,0
SH1,40.0045,-75.0000,2,500
SH1,40.0090,-75.0000,3,1000
SH1,40.0135,-75.0000,4,1500
""",
    "feed_info.txt": """\
feed_publisher_name,feed_publisher_url,feed_lang,feed_start_date,feed_end_date,feed_version,feed_contact_email
Alder Valley Transit,https://example.org/data,en,20260101,20261231,2026.1,data@example.org
""",
}


def feed(*blocks, **edits):
    """Return BASE with changes, as a new dict of file name -> text or bytes.

    Each keyword names a table (`locations` is locations.geojson). Its value is the file's whole content, None to
    remove the file, an edit, or a list of these applied in turn. A block is a dict of such keywords; blocks go first.
    """
    files = dict(BASE)
    for block in (*blocks, edits):
        for table, change in block.items():
            name = "locations.geojson" if table == "locations" else f"{table}.txt"
            for step in change if isinstance(change, list) else [change]:
                if step is None:
                    del files[name]
                else:
                    files[name] = step(files[name]) if callable(step) else step
    return files


def add(*lines):
    """Append lines exactly as given."""
    return lambda text: text + "".join(f"{line}\n" for line in lines)


def swap(old, new):
    """Replace every occurrence of `old`, of which there must be one at least."""

    def edit(text):
        assert old in text, f"{old!r} is not in {text!r}"
        return text.replace(old, new)

    return edit


def cells(line, /, **values):
    """Set cells on a physical line (the header is line 1), adding any missing column, blank on other lines.

    Values are not quoted or escaped, so that a test can write malformed CSV.
    """

    def edit(text):
        rows = _split(text)
        assert 1 <= line <= len(rows), f"no line {line} in {text!r}"
        for column, value in values.items():
            if column not in rows[0]:
                rows = [[*rows[0], column], *([*fields, ""] for fields in rows[1:])]
            rows[line - 1][rows[0].index(column)] = str(value)
        return _join(rows)

    return edit


def row(**values):
    """Append a row that is blank but for the named cells, adding any missing column."""

    def edit(text):
        rows = _split(text)
        rows.append([""] * len(rows[0]))
        return cells(len(rows), **values)(_join(rows))

    return edit


def drop(*columns):
    """Remove columns, all of which must exist."""

    def edit(text):
        rows = _split(text)
        gone = {rows[0].index(column) for column in columns}
        return _join([field for index, field in enumerate(fields) if index not in gone] for fields in rows)

    return edit


def write(files, path):
    """Write a feed as a folder, or as a deflated zip if `path` ends in .zip, and return `path`."""
    target = Path(path)
    contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    if target.suffix == ".zip":
        target.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(target, "w") as archive:
            for name, data in contents.items():
                # A bare ZipInfo has a fixed timestamp, so equal feeds give equal bytes.
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    else:
        target.mkdir(parents=True, exist_ok=True)
        for name, data in contents.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(data)
    return path


# The csv module would normalise the quoting that some tests are about.
_UNQUOTED_COMMA = re.compile(r',(?=(?:[^"]*"[^"]*")*[^"]*$)')


def _split(text):
    return [_UNQUOTED_COMMA.split(line) for line in text.removesuffix("\n").split("\n")]


def _join(rows):
    return "".join(",".join(fields) + "\n" for fields in rows)
