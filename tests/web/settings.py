"""The site's settings, with a quick password hash. Each test gets a data folder of its own from `conftest.py`."""

import os
import tempfile

from gradecast.web.settings import *  # noqa: F403
from gradecast.web.settings import DATABASES

SECRET_KEY = "for tests only " * 4
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
TIME_ZONE = "Asia/Shanghai"
PUBLIC_URL = "https://gradecast.example.edu"
DATA_FOLDER = os.path.join(tempfile.gettempdir(), "gradecast-tests-unused")  # noqa: PTH118
DATABASES["default"]["CONN_MAX_AGE"] = 0
