"""The site: a Django app per subject. Pages authorise, call the functions of `api`, and present."""

APPS = ("pages", "accounts", "jobs", "outbox", "imports", "forecasts", "cases", "students", "in_term", "lab")
# What a worker does every half minute, in this order.
CHORES = (
    "chores.clear_sessions",
    "imports.tasks.clear_old_files",
    "lab.tasks.clear_old_uploads",
    "forecasts.tasks.queue_scoring",
    "chores.remove_unnamed_folders",
)
