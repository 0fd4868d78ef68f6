"""The scoreboard, in a real browser."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from linreg_exact import check, implementation

pytestmark = pytest.mark.needs("chromedriver")

INJECTION = "<img src=x onerror=\"document.title='taken'\">"


@implementation(name=INJECTION, quantities=["slope"])
def hostile(x, y):
    raise RuntimeError(INJECTION)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scoreboard")
    report = check("float64", "numpy", hostile, case=["offset-x-*", "rank-multiple", "cars"])
    (folder / "page.html").write_text(report.to_html(), encoding="utf-8")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    quiet = [
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "disable-quic",
        "no-first-run",
    ]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in ["headless", "window-size=1200,900", f"user-data-dir={folder}", *quiet, *["no-sandbox"] * is_root]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get((folder / "page.html").as_uri())
        yield browser


def texts(page, selector):
    return [element.text for element in page.find_elements(By.CSS_SELECTOR, selector)]


def test_it_shows_the_table_the_heat_map_and_the_ladder(page):
    assert [text.split()[0] for text in texts(page, "#summary tbody td:last-child")] == ["robust", "robust", "none"]
    assert len(texts(page, ".heat tbody tr")) == 9
    assert len(texts(page, "figure circle")) == 3 * 7
    shades = {
        cell.value_of_css_property("background-color") for cell in page.find_elements(By.CSS_SELECTOR, ".heat td")
    }
    assert len(shades) > 3


def test_it_shows_the_strict_level_the_conventions_and_each_quantity(page):
    assert "strictly core" in texts(page, "#summary td.level")[1]
    assert "--accept minimum-norm" in texts(page, ".accept")[0]
    assert "estimate robust robust (core) none" in texts(page, "#quantities tbody tr")
    assert texts(page, "#summary td.lost")[0].startswith("median")


def test_a_finding_opens_to_its_data_values_and_command(page):
    finding = next(each for each in page.find_elements(By.CLASS_NAME, "finding") if "minimum-norm" in each.text)
    assert "linreg-exact check" not in finding.text
    finding.find_element(By.TAG_NAME, "summary").click()
    assert "linreg-exact check numpy --case hard/rank-multiple" in finding.text
    assert texts(finding, ".values th") == ["quantity", "R", "exact", "got"]
    assert "x2 = [2, 4, 6, 8, 10]" in finding.text


def test_it_is_self_contained_and_text_stays_text(page):
    assert page.title == "linreg-exact scoreboard"
    assert not page.find_elements(By.CSS_SELECTOR, "img, script, link, [src]")
    assert any(INJECTION in text for text in texts(page, "summary"))


@pytest.mark.parametrize("width", [1200, 500])
def test_the_page_does_not_scroll_sideways(page, width):
    page.set_window_size(width, 900)
    assert page.execute_script("return document.documentElement.scrollWidth <= window.innerWidth")
