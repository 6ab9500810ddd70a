"""The site: a Django app per subject. Pages authorise, call the functions of `api`, and present."""

APPS = (
    "pages",
    "accounts",
    "jobs",
    "outbox",
    "imports",
    "forecasts",
    "cases",
    "students",
    "in_term",
    "electives",
    "feedback",
    "lab",
    "rest",
    "retention",
)
# What a worker does every half minute, in this order.
CHORES = (
    "chores.clear_sessions",
    "imports.tasks.clear_old_files",
    "electives.tasks.clear_old_drafts",
    "feedback.rounds.close_due",
    "lab.tasks.clear_old_uploads",
    "forecasts.tasks.queue_scoring",
    "forecasts.tasks.keep_current",
    "in_term.updates.keep_up",
    "chores.remove_unnamed_folders",
    "chores.empty_write_ahead_log",
)
