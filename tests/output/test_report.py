import base64
import json
import os
import re
import shutil
import socket
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from seqcna.output.report.pictures import picture

from seqcna.model import Evidence, Genome, SampleResult, Segment, Segments, Track
from seqcna.model.evidence import BAF, DEPTH_LOG2, LOG2
from seqcna.model.segments import TYPES
from seqcna.output.drawing import TYPE_COLOURS
from seqcna.output.report import builder
from seqcna.output.report.builder import Report
from seqcna.output.report.encoding import series
from seqcna.support.files import file_stem

LENGTH = 1_000_000
ODD = "</script><script>document.title='x'</script><!-- \"é\" & $data"
CONTIG = "<b>2"


def decode(encoded):
    low, high, text = encoded
    codes = np.frombuffer(base64.b64decode(text), np.uint8)
    return np.where(codes == 255, np.nan, low + codes * ((high - low) / 254))


def sample(name="case", extra=(), **qc):
    """A loss that depth shows on chr1, and a gain that a trio's alleles show on another contig."""
    random = np.random.default_rng(1)
    depth = random.normal(0, 0.1, LENGTH // 100)
    depth[2000:2100] -= 1
    side = random.integers(0, 3, LENGTH // 1000).astype(np.uint8)
    baf = np.array([0, 0.5, 0.5])[side]
    baf[400:600] = np.array([0, 2 / 3, 1 / 3])[side[400:600]]
    arrays = {
        "1/first_bin": np.array([0]),
        "1/case": DEPTH_LOG2.encode(depth),
        "1/normals": DEPTH_LOG2.encode(np.zeros(depth.size)),
        "1/mappable": np.full(depth.size, 100, np.uint8),
        "1/junctions": np.array([[200_000, 210_000, 0]], np.int32),
        f"{CONTIG}/steps": np.full(side.size, 1000, np.int32),
        f"{CONTIG}/side": side,
    }
    for prefix in ("", "father_", "mother_"):
        arrays[f"{CONTIG}/{prefix}baf"] = BAF.encode(baf)
        arrays[f"{CONTIG}/{prefix}log2"] = LOG2.encode(random.normal(0, 0.1, side.size))
    calls = [
        Segment(name, "chr1", 200_000, 210_000, "loss", 1, quality=90, genes="<img src=x>,TP53"),
        Segment(name, "chr1", 900_000, 900_500, "loss", 1, quality=9),
        Segment(name, CONTIG, 400_000, 600_000, "gain", 3, quality=100, n_markers=200),
        *extra,
    ]
    return SampleResult(
        name,
        Genome({"chr1": LENGTH, CONTIG: LENGTH}),
        Segments(calls),
        qc={"lrr_sd": 0.1, "waviness": float("nan"), **qc},
        log2=Track(1000, {"chr1": depth.reshape(-1, 10).mean(axis=1), CONTIG: np.zeros(1000)}),
        evidence=Evidence(arrays, 100, True, {"father": "<i>f", "mother": "m"}, has_track=True),
    )


def many_calls(count):
    return [
        Segment("case", "chr1", 700 * i, 700 * i + 600, "gain", quality=10 + i / 100) for i in range(count)
    ]


def write(folder, results):
    def stage(name):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    report = Report(stage)
    for result in results:
        report.add(result, file_stem(result.sample))
    report.finish({"command": "call"})
    return folder / "report.html"


def blocks(page):
    found = re.findall(r'<script type="application/json" id="(.*?)">(.*?)</script>', page.read_text("utf-8"))
    return {name: json.loads(text) for name, text in found}


def test_a_series_keeps_values_to_half_a_step_and_gaps_as_gaps():
    values = np.array([-9, -1, 0.123, np.nan, 1, np.inf])
    np.testing.assert_allclose(decode(series(values, -1, 1)), values.clip(-1, 1), atol=1 / 254)


def test_the_page_and_the_figures_give_a_type_the_same_colour():
    script = (Path(builder.__file__).parent / "assets/common.js").read_text()
    named = dict(re.findall(r'([A-Z]+) = "(#\w+)"', script))
    types = re.findall(r"(\w+): ([A-Z]+)", re.search(r"TYPE_COLOURS = {(.*)}", script)[1])
    assert {kind: named[name] for kind, name in types} == TYPE_COLOURS
    assert set(TYPE_COLOURS) == set(TYPES) - {"neutral"}


def test_lines_of_means_step_at_the_ends_of_a_call_and_flanks_hold_markers():
    positions = np.r_[np.arange(1, 41) * 3000, 121_000 + np.arange(10) * 100, np.arange(41, 81) * 3000]
    log2 = np.r_[np.zeros(40), -np.ones(10), np.zeros(40)]
    columns = {"steps": np.diff(positions, prepend=0), "side": np.zeros(90, np.uint8)}
    columns |= {"baf": BAF.encode(np.zeros(90)), "log2": LOG2.encode(log2)}
    evidence = Evidence({f"1/{name}": values for name, values in columns.items()})
    call = Segment("case", "1", 121_000, 121_901, "loss", n_markers=10)
    alleles = picture(evidence, Genome({"1": LENGTH}), call, 900)["alleles"]
    assert alleles["markers"] >= 60
    assert [set(decode(part)) for part in alleles["people"][0]["trend"]] == [{0}, {-1}, {0}]


def test_stray_fragments_do_not_crowd_out_those_of_a_junction():
    result = sample()
    stray = [[195_000 + 100 * index, 300_000 + 1000 * index, 0] for index in range(200)]
    rows = np.array(sorted([*stray, *([200_000, 210_000 + index, 1] for index in range(3))]), np.int32)
    evidence = replace(result.evidence, arrays={**result.evidence.arrays, "1/junctions": rows})
    depth = picture(evidence, result.genome, result.calls.rows[0], 900)["depth"]
    assert depth["junctions"][:3] == [[200_000, 210_000 + index, 1] for index in range(3)]
    assert (len(depth["junctions"]), depth["fragments"]) == (30, 203)


def test_the_same_results_give_the_same_bytes(tmp_path):
    first, second = (write(tmp_path / name, [sample("a"), sample("b")]) for name in "12")
    assert first.read_bytes() == second.read_bytes()


def test_pictures_show_the_event_at_its_place(tmp_path):
    data = blocks(write(tmp_path, [sample()]))["sample-0"]
    depth, alleles = data["pictures"][0]["depth"], data["pictures"][2]["alleles"]
    copies = decode(depth["case"])
    starts = depth["first"] + depth["step"] * np.arange(copies.size)
    inside = (starts >= 200_000) & (starts < 210_000)
    assert (depth["step"], depth["junctions"]) == (100, [[200_000, 210_000, 0]])
    assert copies[inside].max() < 0.7 < copies[~inside].min()
    middles = [decode(inside).mean() for _, inside, _ in alleles["trends"]]
    assert middles == pytest.approx([2 / 3, 1 / 3], abs=0.01)
    assert np.flatnonzero(decode(data["overview"]["log2"]) < -0.5).tolist() == list(range(200, 210))


@pytest.mark.parametrize(("budget", "all_listed"), [(300_000, True), (150_000, False)])
def test_a_short_budget_drops_the_worst_calls_first_and_says_so(tmp_path, monkeypatch, budget, all_listed):
    monkeypatch.setattr(builder, "BUDGET", budget)
    page = write(tmp_path, [sample(extra=many_calls(1000))])
    data = blocks(page)["sample-0"]
    quality = np.array([row[data["columns"].index("quality")] for row in data["rows"]])
    drawn = np.array([each is not None for each in data["pictures"]])
    assert page.stat().st_size < budget
    assert quality[drawn].min() >= quality[~drawn].max()
    assert (quality.size == 1003) == all_listed != any("only in calls.tsv" in note for note in data["notes"])
    assert data["notes"][-1].startswith(f"{(~drawn).sum()} of")


def test_samples_get_their_own_pages_only_beyond_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "BUDGET", 150_000)
    assert set(blocks(write(tmp_path / "few", map(sample, "ab")))) == {"report", "sample-0", "sample-1"}
    assert not (tmp_path / "few/reports").exists()
    index = blocks(write(tmp_path, map(sample, "abcdef")))
    assert set(index) == {"report"}
    for summary in index["report"]["samples"]:
        assert blocks(tmp_path / summary["page"])["report"]["samples"][0]["sample"] == summary["sample"]


class RefusedError(Exception):
    """Chromium did not carry out a request."""


class Browser:
    """One tab, driven through Chromium's debugging pipe. Any script error or blocked load fails the test."""

    def __init__(self, connection):
        self.connection, self.received, self.calls, self.session = connection, b"", 0, {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Runtime.enable")
        self.send("Log.enable")

    def send(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.connection.sendall(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.received:
                chunk = self.connection.recv(1 << 20)
                assert chunk, "Chromium has gone"
                self.received += chunk
            text, _, self.received = self.received.partition(b"\0")
            message = json.loads(text)
            assert message.get("method") != "Runtime.exceptionThrown", message
            assert message.get("params", {}).get("entry", {}).get("level") != "error", message
            if message.get("id") == self.calls:
                if "error" in message:
                    raise RefusedError(message["error"]["message"])
                return message["result"]

    def run(self, script):
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def holds(self, condition):
        try:
            return self.run(f"document.readyState === 'complete' && Boolean({condition})")
        except RefusedError as error:  # a link may replace the page while it is asked
            if "navigated" not in str(error):
                raise
            return False

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not self.holds(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.05)

    def open(self, page):
        self.send("Page.navigate", url=page.as_uri())
        self.wait(f"location.href === {json.dumps(page.as_uri())}")

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({selector!r})].map((node) => node.textContent)")

    def act(self, selector, action):
        return self.run(f"document.querySelector({selector!r}).{action}")

    def fill(self, selector, text):
        self.act(selector, f"value = {json.dumps(text)}")
        self.act(selector, "dispatchEvent(new Event('input', {bubbles: true}))")

    def press(self, key):
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key)

    def coloured_pixels(self, selector):
        """Per canvas: pixels that are bluer than they are red, as data are and axes and shading are not."""
        return self.run(
            f"""[...document.querySelectorAll({selector!r})].map((canvas) =>
            canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
            .filter((value, i, all) => i % 4 === 2 && value > all[i - 2] + 80).length)"""
        )


def launch(program, profile):
    options = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
        *("--window-size=1400,1000", f"--user-data-dir={profile}"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    ours, theirs = socket.socketpair()
    ours.settimeout(120)
    with theirs:  # Chromium reads descriptor 3 and writes 4
        command = ["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", program, *options]
        return ours, subprocess.Popen(command, stdin=theirs, stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    connection, process = launch(program, tmp_path_factory.mktemp("profile"))
    try:
        with connection:
            yield Browser(connection)
    finally:
        process.terminate()
        process.wait()


REGIONS = "#calls tbody td:first-child"
FIRST, SECOND, THIRD = "chr1:200,001-210,000", "chr1:900,001-900,500", f"{CONTIG}:400,001-600,000"


def test_calls_sort_and_filter(tmp_path, browser):
    browser.open(write(tmp_path, [sample()]))
    assert browser.texts(REGIONS) == [FIRST, SECOND, THIRD]
    headers = browser.texts("#calls th")
    assert "Genes" in headers and "ISCN" not in headers
    for expected in ([SECOND, FIRST, THIRD], [THIRD, FIRST, SECOND]):
        browser.act(f"#calls th:nth-child({headers.index('Quality') + 1}) button", "click()")
        assert browser.texts(REGIONS) == expected
    for field, text, expected in (
        ("#search", "tp53", [FIRST]),
        ("#search", "1:900,500-950,000", [SECOND]),
        ("#search", "nothing", []),
        ("#type", "gain", [THIRD]),
        ("#length", "11", [THIRD]),
        ("#quality", "10", [THIRD, FIRST]),
    ):
        browser.fill(field, text)
        assert browser.texts(REGIONS) == expected
        browser.fill(field, "")


def test_the_overview_shows_only_the_calls_that_pass_the_filters(tmp_path, browser):
    browser.open(write(tmp_path, [sample()]))
    assert browser.texts("#overview .legend > span") == ["loss", "gain"]
    browser.fill("#type", "gain")
    assert browser.texts("#overview .legend > span") == ["gain"]


def test_the_keyboard_selects_a_call_and_shows_its_evidence(tmp_path, browser):
    browser.open(write(tmp_path, [sample(extra=many_calls(250))]))
    browser.fill("#search", "tp53")
    browser.act("#calls tbody tr", "click()")
    assert browser.texts("#evidence h3") == [f"10 kb loss at {FIRST}"]
    assert min(browser.coloured_pixels("#evidence canvas")[:2]) > 200
    browser.fill("#search", "")
    browser.act("#calls tbody tr", "focus()")
    browser.press("End")  # beyond the first page of rows
    assert browser.texts("#evidence h3") == [f"200 kb gain at {THIRD}"]
    assert min(browser.coloured_pixels("#evidence canvas")[1::2]) > 100  # the BAF of child and parents
    assert len(browser.texts("#evidence .family canvas")) == 4
    browser.press("ArrowUp")
    assert browser.texts('[aria-selected="true"] td:first-child') == [SECOND]


def test_a_call_without_a_picture_gives_the_command_that_draws_it(tmp_path, browser):
    browser.open(write(tmp_path, [replace(sample("it's"), evidence=None)]))
    command = "seqcna plot . --sample 'it'\\''s' --region chr1:195001-215000 -o call.png"
    assert browser.texts("#evidence code") == [command]
    assert browser.texts("#calls tbody td:last-child") == ["no picture"] * 3


@pytest.mark.parametrize("budget", [builder.BUDGET, 100_000])
def test_a_cohort_warns_leads_to_its_samples_and_keeps_names_as_text(tmp_path, browser, monkeypatch, budget):
    monkeypatch.setattr(builder, "BUDGET", budget)
    results = [
        replace(sample(ODD), warnings=("Flagged: noisy LRR", "Family problem: <u>swapped", "Unmasked")),
        SampleResult("<script>", failure="cut short"),
        *(replace(sample(name), calls=Segments()) for name in "abcd"),
    ]
    browser.open(write(tmp_path, results))
    assert (tmp_path / "reports").exists() == (budget == 100_000)
    assert browser.texts("tbody td:first-child") == [result.sample for result in results]
    assert browser.texts("tbody td:nth-child(2)")[:3] == ["warning", "failed", "ok"]
    warnings = " ".join(browser.texts(".warnings li"))
    assert all(words in warnings for words in ("noisy LRR", "<u>swapped", "Unmasked", "cut short"))
    assert browser.coloured_pixels("#heat canvas")[0] > 200
    browser.act("tbody tr", "focus()")
    browser.press("Enter")
    browser.wait("document.querySelector('#evidence')")
    assert browser.texts("#sample") == [f"Sample {ODD}"]
    assert "<img src=x>,TP53" in browser.texts("#calls td")
    assert not browser.texts("main :is(script, img, b, i, u)")
    browser.act("nav a", "click()")
    browser.wait("document.querySelector('#heat')")
    browser.act("tbody tr:nth-child(3) a", "click()")
    browser.wait("document.querySelector('#overview')")
    assert "No calls." in browser.texts("main p")
