"""What holds for the report of every job and task, on a phone, on a desk and on paper."""

import re

import gallery
import pytest

import askance
from askance.pages.glossary import terms_in

PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
A4 = {"width": 680, "height": 1000}  # inside its margins
# axe-core's time grows with the page, and later cards are like the first.
OPEN_A_FEW = """() => {
  const later = ":is(.card, .change, .group, .tile, tr):nth-child(n + 6), .wide > svg > *";
  for (const each of document.querySelectorAll(later)) each.remove();
  for (const fold of document.querySelectorAll("details")) fold.open = true;
}"""
SPLIT_WORDS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
  while (texts.nextNode()) {
    if (texts.currentNode.parentElement.closest("svg")) continue;
    for (const word of texts.currentNode.data.matchAll(/(?<!\\S)[a-z]{4,12}(?!\\S)/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) split.push(word[0]);
    }
  }
  return split;
}"""
CUT_OFF = """() => [...document.querySelectorAll("body, .wide")]
  .filter((box) => box.scrollWidth > box.clientWidth + 1)
  .map((box) => box.ariaLabel ?? "the page")"""


def bottom_of(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


@pytest.mark.parametrize("name", gallery.RUNS)
def test_a_report(name, run_named, page, faults_in):
    page.goto((run_named(name) / "report.html").as_uri())
    conclusion = page.locator(".conclusion").first
    assert terms_in(re.sub("<code>.*?</code>", "", conclusion.inner_html())) == {}
    assert not page.get_by_text("How this was run").first.is_visible()
    links = page.eval_on_selector_all("a", "links => links.map((a) => a.getAttribute('href'))")
    assert [
        to for to in links if to[0] != "#" or page.locator(f"[id='{to[1:]}']").count() != 1
    ] == []
    for size in (DESK, PHONE):
        page.set_viewport_size(size)
        assert bottom_of(conclusion.locator(".step").first) <= size["height"]

    page.emulate_media(media="print", color_scheme="dark")
    page.set_viewport_size(A4)
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(
        "[...document.querySelectorAll('.card, h2')].every((e) => e.checkVisibility())"
    )
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"

    page.evaluate(OPEN_A_FEW)
    for size, scheme in ((PHONE, "light"), (DESK, "dark")):
        page.emulate_media(media="screen", color_scheme=scheme)
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        assert (page.evaluate(SPLIT_WORDS), faults_in(page)) == ([], [])


def test_these_checks_see_planted_faults(page, faults_in):
    page.set_content(
        '<img src="data:,"><p style="width: 2em; overflow-wrap: anywhere">airplane</p>'
        '<div class="wide" style="overflow: auto"><pre>' + "0123456789" * 30
    )
    assert "image-alt" in [fault[0] for fault in faults_in(page)]
    assert page.evaluate(SPLIT_WORDS) == ["airplane"] and page.evaluate(CUT_OFF)
    assert list(terms_in("<b>Its AUROC</b>, by traces")) == ["AUROC", "trace"]


@pytest.mark.parametrize(
    "names",
    [
        ["texts", "better", "audited-texts", "fuzzed-texts", "apply"],
        ["usual", "monday", "photos", "cover", "fuzzed-series", "replay", "taxonomy"],
        ["questions", "audited-answers"],
        ["numbers", "audited-numbers"],
    ],
    ids=lambda names: names[0],
)
def test_a_redacted_report_shows_no_input(names, run_named, browser, tmp_path):
    runs, pages = list(map(run_named, names)), []
    for redact in (False, True):
        askance.report(runs, redact=redact, out=tmp_path / str(redact))
        pages.append((tmp_path / str(redact) / "report.html").read_text(encoding="utf-8"))
    whole, redacted = pages
    assert gallery.SECRET in whole
    assert not re.search(f"{gallery.SECRET}|<img|<article|<polyline", redacted)
    assert redacted.count("What to do:") == whole.count("What to do:") > 2


def test_a_class_a_pair_a_slice_and_a_kind_of_change_open_their_examples(run_named, page):
    def opened(run, line):
        page.goto((run_named(run) / "report.html").as_uri())
        group = page.locator("details.group", has=page.locator("summary", has_text=line)).first
        group.locator("summary").click()
        return group.locator(".tile, .card").all_inner_texts()

    pair = opened("photos", "laptop and notebook")
    assert len(pair) == 6 and all("laptop" in tile and "notebook" in tile for tile in pair)
    assert [
        tile.startswith("Labelled bird") for tile in opened("photos", re.compile(r"^\s*bird:"))
    ] == [True] * 6
    assert {"typo" in card for card in opened("fuzzed-texts", "typo")} == {True}
    page.goto((run_named("texts") / "report.html").as_uri())
    page.get_by_role("link", name="Start here").click()
    assert page.locator("#slice-1 .card").first.is_visible()
    assert all(
        f" {gallery.SECRET}\n" in text for text in page.locator("#slice-1 .card").all_inner_texts()
    )
