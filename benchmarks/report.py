"""Time a sample's page in headless Chromium: opening it, finding places, and stepping through its calls."""

import argparse
import json
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.output.browsers import chromium

ROUNDS = 5
_TIMED = """(() => {{
    const start = performance.now();
    {action};
    document.body.offsetHeight; // lays the page out
    return performance.now() - start;
}})()"""
_FIND = "search.value = {}; search.dispatchEvent(new Event('input'))"
_KEY = """document.querySelector('#calls [tabindex="0"]')
    .dispatchEvent(new KeyboardEvent('keydown', {{key: '{}', bubbles: true}}))"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("page", type=Path, help="the report of one sample")
    parser.add_argument("queries", nargs="*", help="genes, positions or bands to find")
    options = parser.parse_args()
    actions = {f"Find {query}": _FIND.format(json.dumps(query)) for query in options.queries}
    actions |= {
        "Show all calls": _FIND.format('""'),
        **{key: _KEY.format(key) for key in ("ArrowDown", "End")},
    }
    times: dict[str, list[float]] = {name: [] for name in ("Open", *actions)}
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        chromium("chromium", Path(folder), Path(folder)) as tab,
    ):
        for _ in range(ROUNDS):
            start = time.perf_counter()
            tab.open(options.page.absolute())
            times["Open"].append(1000 * (time.perf_counter() - start))
            for name, action in actions.items():
                times[name].append(tab.run(_TIMED.format(action=action)))
    print(f"{options.page.stat().st_size / 1e6:.1f} MB")
    for name, own in times.items():
        print(f"{name}: {statistics.median(own):.0f} ms")


if __name__ == "__main__":
    main()
