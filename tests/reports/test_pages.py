"""The HTML reports, in a real browser."""

import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import gradecast
from tests.files import CASES

HOSTILE = '</script><img src=x onerror="document.title=1"><b>x</b>'


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a result's report. No page may ask for anything, or meet an error."""
    page, trouble = browser.new_page(), []
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request.url)
    )
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))

    def open_report(result):
        result.save("report.html")
        page.goto(Path("report.html").resolve().as_uri())
        page.evaluate("document.querySelector('.chart')?.scrollIntoView()")
        page.wait_for_selector("body[data-charts=ready]")
        return page

    yield open_report
    page.close()
    assert trouble == []


def column(page, listing, name):
    return page.locator(f"#listing-{listing} td.c-{name}").all_text_contents()


def test_lists_sort_filter_page_link_and_export(visit, school_forecast):
    page, forecasts = visit(school_forecast), school_forecast.table
    listing, first = page.locator("#listing-forecasts"), school_forecast.tables["students"]["student"][0]
    assert page.locator(".card .figure").first.text_content() == str(school_forecast.summary["students_to_talk_to"])
    listing.get_by_role("button", name="Next").click()
    assert column(page, "forecasts", "student") == forecasts["student"][15:30].to_list()
    listing.get_by_role("button", name="Forecast").click()
    assert float(column(page, "forecasts", "predicted")[0]) == pytest.approx(forecasts["predicted"].max(), abs=0.5)
    listing.get_by_label("Risk").select_option(label="High")
    listing.get_by_label("Search").fill("ma201")
    assert (
        listing.get_by_role("status")
        .text_content()
        .endswith(f"of {forecasts.filter(risk='high', course='MA201').height}")
    )
    assert listing.locator("td.c-risk").first.evaluate("cell => getComputedStyle(cell).color") == "rgb(179, 38, 30)"

    page.locator("#listing-students").get_by_role("button", name=first).click()
    assert sorted(column(page, "forecasts", "course")) == sorted(forecasts.filter(student=first)["course"])
    with page.expect_download() as download:
        listing.get_by_role("button", name="Export CSV").click()
    assert set(pl.read_csv(download.value.path(), infer_schema=False)["Student"]) == {first}


def test_charts_are_drawn_and_offer_no_upload(visit, school_forecast):
    page = visit(school_forecast)
    markers = page.evaluate("document.getElementById('chart-0').data.slice(2).map(trace => trace.marker.symbol)")
    assert markers == ["star", "circle-open"]
    assert page.locator("#chart-0 .scatterlayer .point").count() == 100
    buttons = page.locator(".modebar-btn").evaluate_all("buttons => buttons.map(button => button.dataset.title)")
    assert len(buttons) == 2
    assert all(title.startswith("Download plot") for title in buttons)


def test_names_stay_text_in_lists_cards_and_charts(visit, school):
    grades = pl.read_csv(school.grades, infer_schema=False).with_columns(
        pl.lit(HOSTILE).alias("Name"), (pl.col("Course name") + HOSTILE).alias("Course name")
    )
    page = visit(gradecast.forecast(grades, roster=school.roster))
    page.evaluate("Plotly.Fx.hover('chart-0', [{curveNumber: 2, pointNumber: 0}])")
    assert column(page, "students", "name")[0] == HOSTILE
    assert HOSTILE in page.locator(".hovertext").text_content()
    assert page.locator("main img, main b").count() == 0


@pytest.mark.parametrize("job", ["forecast", "backtest", "standing", "clean", "related"])
def test_each_report_saves_in_every_form_is_wholly_chinese_and_fits_a_phone(visit, job, school, school_forecast):
    results = {
        "forecast": lambda: school_forecast,
        "backtest": lambda: gradecast.backtest(school.grades, terms="2025-2"),
        "standing": lambda: gradecast.standing(school.grades),
        "clean": lambda: gradecast.clean(CASES / "qingguo.xlsx"),
        "related": lambda: gradecast.related(school.grades, "MA102"),
    }
    result = results[job]().in_language("zh")
    result.save("out.xlsx", "out.csv", "out.json")
    page = visit(result)
    labels = page.locator("h1, h2, h3, th, .label, .hint, .lead, .notice, summary").all_text_contents()
    assert len(labels) > 8
    assert {text for text in labels if not re.search("[一-鿿]", text)} <= {"AUC"}
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360", timeout=5000)
