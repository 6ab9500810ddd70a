"""Reading the templates, and each new snapshot or run, into the server's memory, so that no page waits for them."""

import gc
import logging
import time
from importlib import import_module

from django.conf import settings
from django.db import connection

from gradecast.messages import LANGUAGES
from gradecast.web.forecasts.kept import kept_of, standing_runs, worded
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import records_of
from gradecast.web.in_term.kept import class_weeks_in
from gradecast.web.in_term.models import Term
from gradecast.web.pages.templating import environment
from gradecast.web.pages.wording import SiteWords

SECONDS = 2


def keep_warm() -> None:
    import_module(settings.ROOT_URLCONF)
    for name in environment().list_templates(["html"]):
        environment().get_template(name)
    # Otherwise the collector stops every page now and then, to go through all that was ever imported.
    gc.freeze()
    while True:
        try:
            records = records_of(snapshot := Snapshot.latest())
            for latest in records.terms["term"].tail(1):
                records.sittings(term=latest)
            if term := Term.objects.exclude(folder="").order_by("term").last():
                class_weeks_in(term.folder)
            runs = standing_runs(snapshot)
            # A counsellor's home compares the latest run with the one before.
            for earlier in runs[1:2]:
                kept_of(earlier)
            for run in runs[:1]:
                for lang in LANGUAGES:
                    _ = worded(run, SiteWords(lang)).page
        except Exception:
            logging.getLogger(__name__).exception("the records could not be read ahead")
            connection.close()
            time.sleep(60)
        time.sleep(SECONDS)
