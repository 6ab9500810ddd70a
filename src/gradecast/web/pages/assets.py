"""Styles and scripts, served from their own packages: compressed, and cached under a name that changes with them."""

import gzip
import hashlib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from gradecast.reports.charts import plotly_script
from gradecast.web import APPS


def _joined(pattern: str, first: Traversable) -> Callable[[], bytes]:
    """One file, and then every app's own."""
    own = [path for app in APPS for path in sorted((Path(__file__).parents[1] / app / "static").glob(pattern))]
    return lambda: b"\n".join(path.read_bytes() for path in (first, *own))


ASSETS = {
    "site.css": _joined("*.css", files("gradecast.reports") / "static" / "report.css"),
    "site.js": _joined("*.js", files("django_htmx") / "static" / "django_htmx" / "htmx-2.min.js"),
    "swagger.css": (files("ninja") / "static" / "ninja" / "swagger-ui.css").read_bytes,
    "swagger.js": (files("ninja") / "static" / "ninja" / "swagger-ui-bundle.js").read_bytes,
    "plotly.js": plotly_script,
}


@cache
@cache
def asset_url(name: str) -> str:
    return reverse("asset", args=[hashlib.sha256(ASSETS[name]()).hexdigest()[:12], name])


def asset(request: HttpRequest, version: str, name: str) -> HttpResponse:
    if name not in ASSETS:
        raise Http404
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(_packed(name), f"{kind}; charset=utf-8", headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(ASSETS[name](), f"{kind}; charset=utf-8", headers=headers)


@cache
def _packed(name: str) -> bytes:
    return gzip.compress(ASSETS[name](), compresslevel=5)
