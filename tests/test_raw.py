"""The names of archived inputs."""

from records import tap


def test_a_sealed_input_that_comes_again_within_a_second_replaces_no_archived_file(taps):
    first, second = taps.write([tap(1)]), taps.write([tap(2)])
    lines = taps.lines("ingest", *[first, second] * 3, "--kind", "fare-taps")
    assert len({line["raw_path"] for line in lines}) == len(taps.files("raw")) == 6
