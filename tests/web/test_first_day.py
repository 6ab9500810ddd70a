"""A real server on an empty folder, a real browser and a real mail server: from upload to a student who got help."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import polars as pl
from playwright.sync_api import expect

from tests.smtp import mail_server

PASSWORD = "plum blossom 42"
PATIENCE = 90_000


@contextmanager
def serving(**environment):
    """The link that the server prints."""
    clean = {
        name: value for name, value in os.environ.items() if name not in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")
    }
    line = [sys.executable, "-m", "gradecast", "serve", "--data", "site", "--port", "0", "--workers", "1"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=clean | environment) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline())[0]
        finally:
            server.terminate()
        assert [line for line in server.stderr if " INFO " not in line] == []


def tab_for(browser, link, width=1200, locale="en-GB"):
    tab = browser.new_context(viewport={"width": width, "height": 800}, locale=locale).new_page()
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.set_default_timeout(PATIENCE)
    tab.goto(link)
    return tab


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).first.click()


def go(tab, name):
    tab.get_by_role("link", name=name).first.click()


def type_through(tab, first_field, *texts):
    """By keyboard alone."""
    tab.get_by_label(first_field).focus()
    for text in texts:
        tab.keyboard.type(text)
        tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")


def download_codes(tab):
    tab.get_by_label(re.compile("All [\\d,]+ in this list")).check()
    with tab.expect_download() as download:
        press(tab, "Download activation codes")
    download.value.save_as("codes.xlsx")
    return {row[0]: row[-1] for row in openpyxl.load_workbook("codes.xlsx").worksheets[0].values}


def test_from_an_empty_folder_to_a_talk_record(browser, school):
    with mail_server() as inbox:
        mail = {"GRADECAST_SMTP": f"smtp://127.0.0.1:{inbox.port}", "GRADECAST_MAIL_FROM": "office@example.edu"}
        with serving(**mail) as link:
            office = tab_for(browser, link)
            type_through(office, "School's name", "Test University", "The Office", "office", PASSWORD, PASSWORD)
            _import_and_forecast(office, school)
            student, name, counsellor, codes = _accounts_and_notice(office, school)
            deadline = time.monotonic() + 30
            while not any(mail["To"] == f"{student}@stu.example.edu" for mail in inbox.mails):
                assert time.monotonic() < deadline
                time.sleep(0.1)
            (notice,) = (mail.get_content() for mail in inbox.mails if mail["To"].startswith(student))

            phone = tab_for(browser, re.search(r"http://\S+", notice)[0], 360, "zh-CN")
            go(phone, "使用激活码")
            type_through(phone, "工号或学号", student, codes[student], PASSWORD, PASSWORD)
            expect(phone.locator(".paper")).to_contain_text(re.compile(r"编号：\d{4}-\d-0001"))
            press(phone, "我已阅读，确认签收")
            expect(phone.locator(".paper")).to_contain_text("签收。")

            desk = tab_for(browser, link.split("/setup")[0] + "/sign-in/activate/", 360)
            type_through(desk, "Staff or student number", "c1", codes["c1"], PASSWORD, PASSWORD)
            expect(desk.locator("#list-week tbody tr").first).to_contain_text("Warning, no talk yet")
            go(desk, name)
            desk.get_by_label("Gaps in the basics").check()
            desk.get_by_label("What was said").fill("Lost the thread in week 5")
            desk.get_by_label("Agreed plan").fill("Weekly help session")
            press(desk, "Save the record")
            go(desk, "Home")
            expect(desk.locator("#list-week")).not_to_contain_text(student)

            go(office, "Cases")
            go(office, "Talk records")
            expect(office.locator("#list-talks")).to_contain_text(re.compile(f"{student}.*week 5.*{counsellor}", re.S))


def _import_and_forecast(office, school):
    for step, path in (("Import marks", school.grades), ("the register", school.register), ("roster", school.roster)):
        go(office, step)
        office.get_by_label("Files", exact=True).set_input_files(path)
        press(office, "Upload")
        press(office, "Confirm the import")
        office.get_by_text("Imported on").wait_for()
        go(office, "Home")
    go(office, "Make a forecast")
    press(office, "Start")
    office.get_by_role("heading", name="Students to talk to").wait_for()
    go(office, "Chart")
    office.locator(".chart .point").first.wait_for()
    assert office.locator(".chart").first.locator(".modebar-btn").count() == 1


def _accounts_and_notice(office, school):
    go(office, "Settings")
    press(office, "This is our regulation")
    go(office, "School")
    office.get_by_label("Students' mail domain").fill("stu.example.edu")
    press(office, "Save")
    go(office, "Cases")
    press(office, "Draw up the drafts")
    student, name = office.locator("#list-cases_drafts tbody tr").first.get_by_role("link").all_inner_texts()
    register = pl.read_csv(school.register, infer_schema=False)
    college, counsellor = register.filter(pl.nth(0) == student).select(pl.nth(3, -2)).row(0)

    go(office, "Accounts")
    Path("staff.csv").write_text(f"Staff number,Name,Role,College\nc1,{counsellor},Counsellor,{college}\n")
    office.get_by_label("The list").set_input_files("staff.csv")
    press(office, "Upload")
    press(office, "Confirm")
    codes = download_codes(office)
    office.locator(".tabs").get_by_role("link", name="Students").click()
    press(office, "Make their accounts")
    codes |= download_codes(office)

    go(office, "Cases")
    office.get_by_role("searchbox").fill(student)
    office.keyboard.press("Enter")
    expect(office.get_by_text("All 1 in this list")).to_be_visible()
    for step in ("Mark as checked", "Confirm and issue"):
        office.get_by_label("All 1 in this list").check()
        if step == "Confirm and issue":
            office.get_by_label("Also where a resit").check()
        press(office, step)
    office.get_by_text("1 notice was issued").wait_for()
    return student, name, counsellor, codes
