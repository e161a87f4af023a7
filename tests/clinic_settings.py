"""The clinic's settings under test. GRAVIDA_TEST_DATABASE names a PostgreSQL server to use."""

import os
from pathlib import Path

from gravida.clinic.ops.home import database
from gravida.clinic.ops.settings import *  # noqa: F403

SECRET_KEY = "for tests alone"
DATABASES = {"default": database(Path(), os.environ.get("GRAVIDA_TEST_DATABASE", ""))}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
