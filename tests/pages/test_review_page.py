"""The review page's grid, progress and buttons."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import subjects
from PIL import Image
from playwright.sync_api import expect
from reviewing import exported, opened, press

import askance
from askance.pages.glossary import terms_in

PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 800}


def review_of(folder, page, size=DESK):
    page.set_viewport_size(size)
    page.goto((folder / "review.html").as_uri())
    return page


@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "dark"), (DESK, "light")])
def test_a_selection_is_decided_by_clicks_and_corrects_the_pictures(
    size, scheme, run_named, page, faults_in, tmp_path
):
    folder = run_named("photos")
    page.emulate_media(color_scheme=scheme)
    group = review_of(folder, page, size).locator(".pair").first
    given, suggested = re.findall(r": (\w+)", group.locator("h2").inner_text())
    assert group.locator(".sure p").all_inner_texts() == [f"Surely {n}" for n in (given, suggested)]
    assert group.locator(".sure img").count() == 6
    group.get_by_role("button", name=re.compile(r"Select \d")).click()
    group.locator(".shot .bare").first.click()
    chosen = group.locator("[aria-pressed=true] img").evaluate_all("all => all.map((e) => e.alt)")
    ids = [alt.split()[-1] for alt in chosen]
    assert len(ids) == group.locator(".shot").count() - 1 > 1 and faults_in(page) == []
    page.click("#accept")
    expect(page.locator("#recent")).to_have_text(
        f"Really wrong: {len(ids)} of the last {len(ids)}."
    )
    assert page.evaluate("meter.value") == len(ids)
    with page.expect_download() as download:
        page.click("#export")
    decisions = tmp_path / "decisions.json"
    download.value.save_as(decisions)
    fixed = askance.apply(folder.parent / "pictures", decisions=decisions, out=tmp_path / "fixed")
    assert sorted(fixed.to_dict()["id"]) == sorted(ids)
    assert all((fixed.data / suggested / Path(name).name).exists() for name in ids)
    page.click("#undo")
    expect(page.locator("#progress")).to_contain_text("0 decided")


def test_selecting_the_page_spares_decisions_and_a_new_page_drops_the_selection(
    run_named, page, tmp_path
):
    press(review_of(run_named("photos"), page), "r", "*", "PageDown", "g")
    assert len(exported(page, tmp_path)) == 2
    press(page, "PageUp", "*", "2")
    decided = list(exported(page, tmp_path).values())
    assert (len(decided), decided.count("remove")) == (49, 1) and decided.count("bird") >= 47
    expect(page.locator("#place")).to_have_text("49 of 200")


@pytest.mark.parametrize("name", ["photos", "questions", "generated", "numbers", "audited-tags"])
def test_the_buttons_stay_put_and_suit_a_phone(name, run_named, page, faults_in, tmp_path):
    review_of(run_named(name), page, PHONE)
    press(page, "v")
    assert terms_in(page.inner_text("#purpose")) == {}
    box = page.locator("#accept").bounding_box()
    assert box["height"] >= 44 and box["y"] + box["height"] <= PHONE["height"]
    for keys in ("j", "j", "c"):
        press(page, keys)
        assert page.locator("#accept").bounding_box() == pytest.approx(box, abs=1)
    assert faults_in(page) == []
    press(page, "Escape")
    page.locator("#rows li").nth(15).click()
    expect(page.locator("#about")).to_be_in_viewport(ratio=1)
    page.click("#accept")
    assert len(exported(page, tmp_path)) == 1
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert not re.search(r"^(.+) → \1$", page.inner_text("#rows"), re.MULTILINE)


def test_the_page_says_to_stop_once_few_suspects_are_wrong(run_named, page):
    press(review_of(run_named("audited-texts"), page), "a", "a", *"g" * 18)
    expect(page.locator("#recent")).to_have_text("Really wrong: 2 of the last 20.")
    press(page, "g")
    expect(page.locator("#recent")).to_have_text(
        "Really wrong: 1 of the last 20. You can stop here."
    )


def test_every_picture_shows_and_enlarges_without_its_file(page, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype=np.uint8)
    for n in range(600):
        (folder := tmp_path / "photos" / str(n % 2)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.roll(noise, n)).save(folder / f"{n:03}.jpg")
    said = np.repeat([[0.9, 0.1], [0.1, 0.9]], 300, axis=0)
    audit = askance.audit(tmp_path / "photos", predictions=said, out=tmp_path / "run")
    (tmp_path / "photos").rename(tmp_path / "gone")
    press(opened(page, audit), *["PageDown"] * 13, "z")
    expect(page.locator("#place")).to_have_text("600 of 600")
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 100)")
    assert page.locator("#zoom img").bounding_box()["width"] > 300
    press(page, "a", "Escape")
    expect(page.locator("#zoom")).to_be_hidden()
    expect(page.locator("#progress")).to_contain_text("0 decided")


def test_rows_whose_pictures_do_not_fit_are_left_out_and_counted(page, tmp_path, monkeypatch):
    monkeypatch.setattr("askance.jobs.shared.reviewing._PICTURE_CHARACTERS", 2000)
    probs, labels, _ = subjects.noisy_predictions(100)
    pictures = np.random.default_rng(0).random((100, 8, 8))
    audit = askance.audit(pictures, predictions=probs, labels=labels, out=tmp_path)
    rows = json.loads(opened(page, audit).text_content("#data"))["rows"]
    assert 2 < len(rows) < 20 and all("picture" in row for row in rows)
    expect(page.locator("#progress")).to_contain_text(f"the first {len(rows)} of 100")
