"""What a worker does every half minute."""

from datetime import timedelta

from django.apps import apps
from django.contrib.sessions.models import Session
from django.utils import timezone
from django.utils.module_loading import import_string

from gradecast.web import CHORES, store
from gradecast.web.jobs.models import Job

# A folder that no row names is left alone for this long: an upload may be on its way to one.
GRACE = timedelta(hours=1)


def do_chores() -> None:
    for chore in CHORES:
        import_string(f"gradecast.web.{chore}")()


def clear_sessions() -> None:
    Session.objects.filter(expire_date__lt=timezone.now()).delete()


def remove_unnamed_folders() -> None:
    """A model lists its fields that name a folder in `FOLDERS`."""
    cutoff = (timezone.now() - GRACE).timestamp()
    old = [path.name for path in store.place("").glob(store.FOLDER_NAME) if path.stat().st_mtime < cutoff]
    # Running jobs are read first: one that ends meanwhile has then already handed its folder to a row.
    named = set(Job.objects.filter(state=Job.State.RUNNING).values_list("folder", flat=True))
    for model in apps.get_models():
        for field in getattr(model, "FOLDERS", ()):
            named.update(model._default_manager.values_list(field, flat=True))
    for folder in set(old) - named:
        store.remove(folder)
