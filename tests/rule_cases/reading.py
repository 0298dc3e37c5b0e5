"""Our own codes that come from reading a file."""

from feeds import BASE, add, cells, feed, swap

from .blocks import FARE, table
from .case import Case

JOIN = table("from_network_id,to_network_id", "N1,N2")
NETWORKS = {"networks": table("network_id", "N1", "N2"), "fare_leg_join_rules": JOIN}
GROUP = {
    "location_groups": table("location_group_id", "G1"),
    "location_group_stops": table("location_group_id,stop_id", "G1,S1"),
}

CASES = [
    Case("invalid_delimiter", feed(stops=swap(",", ";")), feed(stops=swap("Mill Pond", "Mill; Pond"))),
    Case(
        "header_not_on_first_line", feed(stops="Our stops\n" + BASE["stops.txt"]), feed(stops="\n" + BASE["stops.txt"])
    ),
    Case(
        "invalid_encoding",
        feed(stops=BASE["stops.txt"].encode("utf-16")),
        feed(stops=BASE["stops.txt"].encode("utf-8-sig")),
    ),
    Case(
        "invalid_quoting",
        feed(stops=swap("Mill Pond", 'Pier 5" Gate')),
        feed(stops=swap("Mill Pond", '"Pier 5"" Gate"')),
    ),
    Case("comment_line", feed(stops=add("# the end")), feed(stops=add("#5,Fifth Stop,40.02,-75"))),
    Case(
        "amount_cannot_be_stored",
        feed(FARE, fare_attributes=cells(2, price="2.5000001")),
        feed(FARE, fare_attributes=cells(2, price="2.50000100")),
    ),
    Case(
        "duplicate_row",
        feed(NETWORKS, fare_leg_join_rules=add("N1,N2")),
        feed(NETWORKS, fare_leg_join_rules=add("N2,N1")),
    ),
    Case(
        "unresolved_reference",
        feed(GROUP, location_group_stops=add("G1,S9")),
        feed(GROUP, location_group_stops=add("G1,S2")),
    ),
]
