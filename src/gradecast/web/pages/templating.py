"""The site's templates. A report's own work here as they are, with our `base.html` and `parts.html`."""

from functools import cache
from pathlib import Path

from django.contrib.messages import get_messages
from django.middleware.csrf import get_token
from django.urls import reverse
from jinja2 import Environment

from gradecast.reports.pages import TEMPLATES, make_environment
from gradecast.web import APPS
from gradecast.web.pages.assets import asset_url
from gradecast.web.pages.menu import menu
from gradecast.web.pages.wording import day, minute

# A workbook of this many rows takes about five seconds to write.
LONG_WORKBOOK = 50_000


@cache
def environment() -> Environment:
    folders = [Path(__file__).parents[1] / app / "templates" for app in APPS]
    jinja = make_environment([*folders, TEMPLATES])
    jinja.globals |= {
        "url": lambda name, *args: reverse(name, args=args),
        "asset_url": asset_url,
        "csrf_token": get_token,
        "get_messages": get_messages,
        "menu": menu,
        "long_workbook": LONG_WORKBOOK,
    }
    jinja.filters |= {"day": day, "minute": minute}
    return jinja
