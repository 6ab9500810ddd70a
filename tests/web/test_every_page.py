"""Every address, as every role and as nobody: who gets in, whose records they then see, and in which words."""

import base64
import gzip
import io
import pkgutil
import re
import zipfile
from importlib import import_module
from urllib.parse import urljoin, urlsplit

import pytest
from django.apps import apps
from django.urls import URLResolver, get_resolver, resolve

from gradecast.messages.message import CATALOGUE
from gradecast.web.accounts.models import Access, Account
from tests.web import walks
from tests.web.people import records

WALKS = sorted(module.name for module in pkgutil.iter_modules(walks.__path__))
# What a Chinese page may say in Latin letters, besides the data.
LATIN = """Gradecast English Excel CSV XLSX JSON MATLAB GRADECAST SMTP RMSE AUC MAPE Apriori toml gradecast UTF BIG
WINDOWS and required last term year credits owed courses earned share average gpa shortfall earlier warnings csv
serve simulated grade grades student course roster register new example invalid demo edu https"""


def stops(cast, names):
    return [stop for name in names for stop in import_module(f"tests.web.walks.{name}").stops(cast)]


def routes(resolver):
    for pattern in resolver.url_patterns:
        yield from routes(pattern) if isinstance(pattern, URLResolver) else [pattern.name]


def contents(response):
    """All the text of an answer, unpacked if it is a workbook or a report."""
    data = response.content
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = b"".join(map(archive.read, archive.namelist()))
    if packed := re.search(rb'id="report-data">([^<]+)', data):
        data = data[: packed.start()] + gzip.decompress(base64.b64decode(packed[1]))
    return data.decode(errors="ignore")


def reach(person):
    """Found from the tables alone, and not by the site's own rules."""
    account, students = person.account, records().transcript.students
    if account is None or account.role == "researcher":
        return set()
    if account.role == "teacher":
        return set(records().sittings(teacher=account.name)["student"])
    wanted = {"office": {}, "counsellor": {"counsellor": account.name}, "student": {"student": account.username}}
    conditions = wanted[account.role] | ({"college": account.college} if account.college else {})
    return set(students.filter(True, **conditions)["student"])


def stored():
    models = (model for model in apps.get_models() if model.__module__.startswith("gradecast.") and model is not Access)
    return [list(model.objects.order_by("pk").values_list()) for model in models]


def test_every_address_lets_in_just_those_it_is_for_and_shows_them_just_their_own_students(cast):
    every, walk = set(records().transcript.students["student"]), stops(cast, WALKS)
    assert {resolve(urlsplit(stop.path).path).url_name for stop in walk} == set(routes(get_resolver()))
    for name, person in cast.everyone.items():
        strangers = every - reach(person)
        for stop in walk:
            if name in stop.allowed:
                page = person.get(stop.path)
                assert page.status == 200, (name, stop.path)
                assert name == "nobody" or page.path == stop.path or not page.path.startswith("/sign-in/")
                is_page = page.response["Content-Type"].startswith("text/html") and strangers
                exports = page.tree.xpath('//a[text()="CSV"]/@href') if is_page else []
                for answer in (page, *(person.get(urljoin(page.path, link)) for link in exports)):
                    assert answer.status == 200, (name, answer.path)
                    if strangers and not stop.path.startswith("/assets/"):
                        assert not strangers & set(re.findall(r"\d{8}", contents(answer.response))), (name, answer.path)
        before = stored()
        for stop in (stop for stop in walk if name not in stop.allowed):
            answers = [person.client.get(stop.path), person.client.get(stop.path, headers={"HX-Request": "true"})]
            answers += [person.client.post(stop.path, {"action": action, "every": "1"}) for action in stop.actions]
            for answer in answers:
                turned_away = answer.get("Location", "").startswith("/sign-in/") or answer.has_header("HX-Refresh")
                assert answer.status_code in (401, 403, 404, 405) or (name == "nobody" and turned_away), (
                    name,
                    stop.path,
                )
                assert not every & set(re.findall(r"\d{8}", answer.text.replace(stop.path, ""))) - reach(person)
        assert stored() == before, name


@pytest.mark.parametrize("walk", WALKS)
def test_pages_fit_a_phone_in_both_languages_and_fetch_nothing_from_elsewhere(cast, walk, browser, live_server):
    texts = (path.read_text("utf-8")[:100_000] for path in cast.folder.glob("simulated-*.csv"))
    texts = (*texts, *records().transcript.courses["course_name"], *records().transcript.students["name"])
    texts = (*texts, *records().classes["teacher"].drop_nulls())
    data = set(
        re.findall("[A-Za-z]+", " ".join([*texts, LATIN, *(f"{a} {a.username}" for a in Account.objects.all())]))
    )
    context, trouble = browser.new_context(viewport={"width": 360, "height": 700}), []
    tab = context.new_page()
    tab.on("request", lambda sent: sent.url.startswith((live_server.url, "data:", "blob:")) or trouble.append(sent.url))
    tab.on("console", lambda line: line.type != "error" or trouble.append((tab.url, line.text)))
    tab.on("pageerror", lambda error: trouble.append((tab.url, error)))
    # Addresses that differ only in their numbers are the same page, and the last of them has the most in it.
    for stop in {re.sub(r"\d+", "", stop.path): stop for stop in stops(cast, [walk]) if stop.allowed}.values():
        roles = {name.removeprefix("other_").replace("college", "office") for name in stop.allowed}
        # The home differs by role. Any other page is seen by one of those whom it is for.
        for name in sorted(roles & stop.allowed)[: None if stop.path == "/" else 1]:
            person = getattr(cast, name)
            page = person.get(stop.path)
            if page.response.has_header("Content-Disposition") or "html" not in page.response["Content-Type"]:
                continue
            assert not re.search("[一-鿿]", page.text.replace("中文", "")), stop.path
            assert not [link for *_, link, _ in page.tree.iterlinks() if urlsplit(link).netloc], stop.path
            assert '"showSendToCloud": true' not in page.response.text
            if not stop.path.startswith(("/lab/", "/jobs/")):
                latin = set(re.findall("[A-Za-z]{3,}", person.speaking("zh").get(stop.path).text)) - data
                assert not latin - _said_by_the_demo(), stop.path
            for lang in ("en", "zh-hans"):
                cookies = {
                    "django_language": lang,
                    **{key: value.value for key, value in person.client.cookies.items()},
                }
                context.clear_cookies()
                context.add_cookies([{"name": k, "value": v, "url": live_server.url} for k, v in cookies.items()])
                tab.goto(live_server.url + stop.path)
                tab.wait_for_selector("body[data-charts]", state="attached")
                assert tab.evaluate(PROBLEMS) == [], (stop.path, lang)
    context.close()
    assert trouble == []


def _said_by_the_demo():
    texts = (path.read_text("utf-8") for path in CATALOGUE.glob("*.toml"))
    said = (text for toml in texts for text in re.findall(r"\[demo_\w+\]\nen = (.*)", toml))
    return set(re.findall("[A-Za-z]+", " ".join(said)))


# A page too wide, a field without a label, or something to click that the keyboard cannot reach.
PROBLEMS = """() => [
    ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
    ...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter(field => !field.labels.length && !field.ariaLabel).map(field => field.outerHTML),
    ...[...document.querySelectorAll("[hx-get]:not([hx-trigger]), [hx-post]:not([hx-trigger]), [data-print], main a")]
        .filter(control => control.tabIndex < 0 && !control.closest(".chart") && control.tagName != "FORM")
        .map(control => control.outerHTML),
]"""
