"""Slips in a contract or a spreadsheet that would otherwise cost a check or an ID in silence."""

import pytest

from records import CARD, ping, table, tap


@pytest.mark.parametrize(
    ("schema", "field", "message"),
    [
        ({}, {"constraint": {"maximum": 9}}, "the field lat: unknown property 'constraint'. Did you mean constraints?"),
        ({}, {"constraints": {"max": 9}}, "unknown constraint 'max'"),
        ({}, {"required": True}, 'write "constraints": {"required"'),
        ({}, {"sensitive": True}, 'write "gateline": {"sensitive"'),
        ({}, {"Type": "number"}, "Did you mean type?"),
        ({"time_zone": "UTC"}, {}, 'write "gateline": {"timezone"'),
        ({"primary_key": "lat"}, {}, "Did you mean primaryKey?"),
    ],
)
def test_a_misspelt_or_misplaced_setting_is_refused(pings, schema, field, message):
    pings.use({"fields": [{"name": "lat"} | field]} | schema)
    assert message in pings.run("ingest", pings.write([ping(1)]), "--kind", pings.kind, status=2).stderr


def test_a_misspelt_field_does_not_become_a_new_one(taps):
    records = [tap(1, card=CARD)]
    taps.configure("contract.fields.cardid = { source = 'card' }")
    assert "Did you mean card_id?" in taps.run("ingest", taps.write(records), status=2).stderr
    taps.configure("contract.fields.cardid = { source = 'card', type = 'string', sensitive = true }")
    assert taps.counts(records) == (1, 0, 0)


def test_a_schema_may_have_properties_of_its_own(pings):
    field = {"name": "lat", "type": "number", "title": "Latitude", "unit": "degree", "source": "GPS", "example": 1}
    pings.use({"$schema": "x", "version": "1.0.0", "created": "2026-01-01", "fieldsMatch": "subset", "fields": [field]})
    assert pings.counts([ping(1)]) == (1, 0, 0) and pings.column("lat") == [44.5]


def test_an_id_that_a_spreadsheet_rounded_is_set_aside(taps):
    changes = [
        {"transaction_id": "1.23457E+15"},
        {"card_id": "4,11111E+15"},
        {"device_id": "1E+12"},
        {"transaction_id": "12E+34", "fare_media_type": "1E+12"},
    ]
    assert taps.counts(table([tap(at, card_id="c") | each for at, each in enumerate(changes)])) == (1, 3, 0)
    assert taps.ledger("field_path") == ["transaction_id", "card_id", "device_id"]
    assert all("spreadsheet" in message and "E+" not in message for message in taps.ledger("message"))
