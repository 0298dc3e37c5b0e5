"""Includes run one way: a folder of src/ uses only those that CMakeLists.txt links it to."""

import re

from conftest import ROOT


def test_includes_run_one_way():
    modules = re.findall(r"^module\((\w+)([^)]*)\)", (ROOT / "CMakeLists.txt").read_text(), re.M)
    allowed = {}
    for name, links in modules:
        allowed[name] = {name}.union(*(allowed.get(link, ()) for link in links.split()))
    assert set(allowed) == {folder.name for folder in (ROOT / "src").iterdir()}
    for name, folders in allowed.items():
        for source in (ROOT / "src" / name).rglob("*.[ch]*"):
            text = source.read_text()
            assert set(re.findall(r'#include "(\w+)/', text)) <= folders, source
            assert name == "lake" or not re.search(r"#include <(arrow|parquet|aws|google)/", text), source
            assert name == "fetch" or "#include <curl/" not in text, source
