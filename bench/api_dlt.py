"""dlt's REST source loads the taps at a URL into Parquet files in a folder. It runs in an environment of its own."""

import importlib
import os
import sys


def main() -> None:
    url, folder = sys.argv[1:]
    # Files of 100,000 rows let it normalise on every core, as its guide to performance advises.
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    os.environ["DATA_WRITER__FILE_MAX_ITEMS"] = "100000"
    os.environ["NORMALIZE__WORKERS"] = str(os.process_cpu_count())
    os.environ["DLT_DATA_DIR"] = folder
    dlt, rest_api = importlib.import_module("dlt"), importlib.import_module("dlt.sources.rest_api")
    endpoint = {
        "path": url,
        "params": {"limit": 500},
        "data_selector": "transactions",
        "paginator": {"type": "cursor", "cursor_path": "next_cursor", "cursor_param": "cursor"},
        "incremental": {
            "cursor_path": "tap_timestamp",
            "start_param": "since",
            "initial_value": "2020-01-01T00:00:00Z",
        },
    }
    resource = {"name": "taps", "primary_key": "transaction_id", "endpoint": endpoint}
    source = rest_api.rest_api_source({"client": {"base_url": url}, "resources": [resource]})
    pipeline = dlt.pipeline("taps", destination=dlt.destinations.filesystem(f"{folder}/lake"))
    pipeline.run(source, loader_file_format="parquet")


if __name__ == "__main__":
    main()
