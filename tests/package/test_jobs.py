"""The packaged program runs the commands of every job in the manual."""

import shutil
from pathlib import Path

import pytest

from docs import files, pages

JOBS = sorted((Path(__file__).resolve().parents[2] / "docs/jobs").glob("*.md"))


@pytest.fixture(scope="module")
def job_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    files.write_for_jobs(folder)
    return folder


@pytest.mark.parametrize("page", JOBS, ids=lambda page: page.stem)
def test_job_runs(packaged, job_files, page):
    shutil.copytree(job_files, packaged.work, dirs_exist_ok=True)
    commands = [(text, printed) for text, printed in pages.shown_commands(page) if not pages.SYNOPSIS.search(text)]
    assert commands
    for text, printed in commands:
        pages.run_shown(packaged, text, printed)
