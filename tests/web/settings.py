"""The site's settings, with a quick password hash. Each test gets a data folder of its own from `conftest.py`."""

import os
import tempfile
from pathlib import Path

from gradecast.web.settings import *  # noqa: F403
from gradecast.web.settings import DATABASES

SECRET_KEY = "for tests only " * 4
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
TIME_ZONE = "Asia/Shanghai"
PUBLIC_URL = "https://gradecast.example.edu"
DATA_FOLDER = Path(tempfile.gettempdir(), "gradecast-tests-unused")
DATABASES["default"]["CONN_MAX_AGE"] = 0
# A file, as in use, so that the threads of a live server take turns as they really do.
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_FOLDER.with_name(f"gradecast-{os.getpid()}.sqlite3"))}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
# The live server of the tests asks for these.
STATIC_URL, MEDIA_URL = "/unused-static/", "/unused-media/"
