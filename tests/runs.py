"""A folder with a config, in which `gateline run` is started as cron or a service manager would."""

import contextlib
import io
import json
import os
import subprocess
import zipfile

from records import KEY, ndjson


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


class Project:
    def __init__(self, lake, program):
        self.lake, self.program, self.folder = lake, program, lake.path.parent
        self.clock = 1_700_000_000

    def configure(self, top="", **feeds):
        text = top + "".join(f"\n[feeds.{name}]\n{body}\n" for name, body in feeds.items())
        (self.folder / "gateline.toml").write_text(text)

    def drop(self, name, content, folder=None):
        """Writes bytes, text or records, dated long ago and after the file before."""
        path = (folder or self.folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = ndjson(content) if isinstance(content, list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.clock += 60
        os.utime(path, (self.clock, self.clock))
        return path

    def run(self, *arguments, status=0, env=None):
        """The line of each feed, by ID."""
        env = {"GATELINE_KEY": KEY} | (env or {})
        self.done = self.lake.gateline("run", "--format", "json", *arguments, status=status, env=env)
        lines = [json.loads(line) for line in self.done.stdout.splitlines()]
        assert all(line["total"] == line["valid"] + line["quarantined"] + line["duplicate"] for line in lines)
        assert len({line["feed_id"] for line in lines}) == len(lines)
        return {line["feed_id"]: line for line in lines}

    def one(self, *arguments, **options):
        (line,) = self.run(*arguments, **options).values()
        return line

    @contextlib.contextmanager
    def started(self, *arguments, env=None):
        command = [self.program, "run", "--format", "json", *arguments]
        env = os.environ | {"GATELINE_KEY": KEY} | (env or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=env, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def fetches(self, feed):
        columns = "status, http_status, error_class"
        return self.lake.select("outcomes", columns, f"where step = 'fetch' and feed_id = '{feed}' order by started_at")

    def stored(self, column, table="telemetry"):
        files = f"valid/records/{table}/**/*.parquet"
        if not any(self.lake.path.glob(files)):
            return []
        query = f"select {column} from '{self.lake.path}/{files}' order by all"
        return [value for (value,) in self.lake.duckdb.sql(query).fetchall()]
