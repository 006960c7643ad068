"""complete.py ENVIRONMENT PREFIX: the last step of installing, which adds all that CMake did not build."""

import sys
from pathlib import Path

import bundle
import headers
import licences
import manual

environment, prefix = (Path(argument).resolve() for argument in sys.argv[1:])

taken = bundle.add_dependencies(environment, prefix / "lib/graphloupe")
taken += headers.install(environment, prefix / "include/graphloupe")
licences.install(environment, taken, prefix / "share/doc/graphloupe/third-party")
manual.install(prefix / "bin/graphloupe", prefix / "share")
