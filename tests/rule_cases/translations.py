"""translations.txt, attributions.txt and licenses.txt."""

from feeds import cells, feed

from .blocks import ATTRIBUTION, TRANSLATION, table
from .case import Case, cell

OF_STOP_TIME = {"translations": cells(2, table_name="stop_times", field_name="stop_headsign", record_id="T1")}
OF_FEED_INFO = {"translations": cells(2, table_name="feed_info", field_name="feed_publisher_name")}
BY_VALUE = {"translations": cells(2, field_value="Town Hall", record_id="")}
LICENSE = {"licenses": table("licensed_table_name,license_spdx_id,custom_license_url", "stops,CC0-1.0,")}
NO_SPDX_ID = {"licenses": cells(2, license_spdx_id="")}
LICENSE_URL = "https://example.org/terms"


def translation(code, column, bad, good, *blocks):
    return cell(code, f"translations.{column}", bad, good, TRANSLATION, *blocks)


CASES = [
    translation("translation_foreign_key_violation", "record_id", "S5", "S4"),
    translation("translation_foreign_key_violation", "record_sub_id", 5, 4, OF_STOP_TIME),
    translation("translation_unexpected_value", "record_id", "S3", "", BY_VALUE),
    translation("translation_unexpected_value", "record_sub_id", 1, ""),
    translation("translation_unexpected_value", "record_id", "A", "", OF_FEED_INFO),
    translation("translation_unknown_table_name", "table_name", "stop", "stops"),
    # A known table that the feed lacks is reported too.
    translation("translation_unknown_table_name", "table_name", "levels", "stops", BY_VALUE),
    translation("missing_required_field", "record_sub_id", "", 1, OF_STOP_TIME),
    Case(
        "missing_required_field",
        feed(TRANSLATION, translations=cells(2, record_id="")),
        feed(TRANSLATION, BY_VALUE),
    ),
    cell("attribution_without_role", "attributions.is_producer", 0, 1, ATTRIBUTION),
    cell("forbidden_license_spdx_id_or_custom_license_url", "licenses.custom_license_url", LICENSE_URL, "", LICENSE),
    cell(
        "missing_license_spdx_id_or_custom_license_url",
        "licenses.custom_license_url",
        "",
        LICENSE_URL,
        LICENSE,
        NO_SPDX_ID,
    ),
    cell("licenses_unknown_table_name", "licenses.licensed_table_name", "stops.txt", "Stops", LICENSE),
    cell("licenses_unknown_table_name", "licenses.licensed_table_name", "location", "locations.geojson", LICENSE),
]
