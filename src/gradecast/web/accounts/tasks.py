from contextlib import chdir

from django.db import transaction

from gradecast.intake.account_lists import read_account_list
from gradecast.messages import Message
from gradecast.web import store
from gradecast.web.jobs.queue import Commit, Work


def read_list(work: Work, upload: str, file: str) -> Commit:
    """No row names the result, so it is gone within the hour."""
    work.progress(Message("forecast.stage_reading"), 0, 1)
    with chdir(store.place(upload)):
        store.save_table(work.folder, "people", read_account_list(file))
    return lambda: transaction.on_commit(lambda: store.remove(upload))
