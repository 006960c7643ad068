"""The commands that a page of the manual shows."""

import re
import shlex

COMMAND = re.compile(r"^ *(?:\$ )?(?:(?:\S*bin/)?graphloupe|\./dev run)(?= |$)(.*)")
SYNOPSIS = re.compile(r"\b(FILE|OUT|COMMAND|ARGS|A B)\b|A \[B\]")


def code_lines(page):
    """Each with the language of its fence, which is `sh` for an indented one."""
    language = None
    for line in page.read_text().splitlines():
        if line.startswith("```"):
            language = None if language else line[3:] or "sh"
        elif language or line.startswith("    "):
            yield language or "sh", line


def shown_commands(page):
    """Each as the text after the program's name, and the lines that it is said to print."""
    commands = []
    for language, line in code_lines(page):
        if language == "sh" and (command := COMMAND.match(line)):
            commands.append((command[1], []))
        elif language == "text" and commands:
            commands[-1][1].append(line)
    return commands


def run_shown(graphloupe, text, printed, *more_words):
    result = graphloupe(*shlex.split(text, comments=True), *more_words, status=1 if "exits with 1" in text else 0)
    assert set(printed) <= set((result.stdout + result.stderr).splitlines()), result.stdout
