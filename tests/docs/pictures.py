"""Makes the pictures of the manual again, from the real window. Run it after `./dev build all`."""

import os
import subprocess
import tempfile
from pathlib import Path

import files

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        files.write_for_jobs(Path(folder))
        program = files.ROOT / "build/release/bin/window_tests"
        subprocess.run([program, "[pictures]"], env=os.environ | {"GRAPHLOUPE_JOB_FILES": folder}, check=True)
