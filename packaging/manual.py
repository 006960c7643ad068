"""Writes the man page and the shell completions from the program's own `--help`, so that they cannot drift from it."""

import gzip
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Option:
    names: list[str]
    value: str
    help: str

    @property
    def choices(self) -> list[str]:
        return self.value.split("|") if re.fullmatch(r"[a-z]+(\|[a-z]+)+", self.value) else []

    @property
    def takes_path(self) -> bool:
        return bool(re.match(r"OUT|FILE|PATH|EDITS", self.value))


@dataclass
class Command:
    """The window is the command without a name."""

    name: str
    usage: str
    summary: str
    options: list[Option]


def section(text: str, title: str) -> list[tuple[str, str]]:
    """The terms under a title of the help, each with its description."""
    body = re.sub(r"\n {7,}", " ", text.partition(f"\n{title}:\n")[2].partition("\n\n")[0])
    return re.findall(r"^  (\S.*?)  +(.+)$", body, re.MULTILINE)


def read_command(program: Path, name: str) -> Command:
    text = subprocess.check_output([program, *name.split(), "--help"], text=True)
    usage, summary = re.findall(r"^Usage: (.+)\n(.+)", text, re.MULTILINE)[-1]
    options = []
    for term, description in section(text, "Options"):
        names, _, value = term.partition(" <")
        options.append(Option(names.split(", "), value.removesuffix(">"), description))
    if not name:
        options.append(Option(["--version"], "", "Print the version."))
    return Command(name, usage, summary, options)


def read_commands(program: Path) -> list[Command]:
    """The window's comes first."""
    text = subprocess.check_output([program, "--help"], text=True)
    return [read_command(program, name) for name in ["", *(name for name, _ in section(text, "Commands"))]]


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def man_page(commands: list[Command], version: str) -> str:
    synopsis = "\n.br\n".join(roff(command.usage) for command in commands)
    lines = []
    for command in commands:
        lines += [f'.SS "graphloupe {command.name}"', roff(command.summary)]
        for option in command.options:
            lines += [".TP", f"\\fB{roff(', '.join(option.names))}\\fR \\fI{roff(option.value)}\\fR", roff(option.help)]
    template = Path(__file__).with_name("graphloupe.1.in").read_text()
    return template.format(version=version, synopsis=synopsis, commands="\n".join(lines))


def bash_completion(commands: list[Command]) -> str:
    names = [command.name for command in commands[1:]]
    values, flags = [], []
    for command in commands:
        flags.append(f"    :{command.name}) words='{' '.join(n for o in command.options for n in o.names)}' ;;")
        for option in command.options:
            if option.value:
                pattern = " | ".join(f"{command.name}:{name}" for name in option.names)
                files = "" if option.takes_path else " compopt +o default 2>/dev/null;"
                values.append(f"    {pattern}){files} words='{' '.join(option.choices)}' ;;")
    newline = "\n"
    return f"""_graphloupe() {{
  local current=$2 previous=$3 command= words=
  if ((COMP_CWORD > 1)); then
    case ${{COMP_WORDS[1]}} in {" | ".join(names)}) command=${{COMP_WORDS[1]}} ;; esac
  fi
  [[ $current != -* ]] || previous=
  case $command:$previous in
{newline.join(values)}
  esac
  [[ $current != -* ]] || case :$command in
{newline.join(flags)}
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -W '{" ".join(names)}' -- "$current")
  fi
}}
complete -o default -F _graphloupe graphloupe
"""


def zsh_arguments(command: Command) -> str:
    specifications = []
    for option in command.options:
        action = "_files" if option.takes_path else f"({' '.join(option.choices)})" if option.choices else " "
        value = f":{option.value}:{action}" if option.value else ""
        description = re.sub(r"([][:])", r"\\\1", option.help)
        specifications += [shlex.quote(f"*{name}[{description}]{value}") for name in option.names]
    return " \\\n      ".join(["_arguments", *specifications])


def zsh_completion(commands: list[Command]) -> str:
    lines = ["#compdef graphloupe", "case $((CURRENT > 2)):$words[2] in"]
    for command in commands[1:]:
        lines.append(
            f"  1:{command.name})\n    shift words; ((CURRENT--))\n    {zsh_arguments(command)} '*:file:_files' ;;"
        )
    described = " ".join(shlex.quote(f"{command.name}:{command.summary}") for command in commands[1:])
    lines.append(f"  *)\n    local -a subcommands=({described})\n    ((CURRENT > 2)) || _describe command subcommands")
    return "\n".join([*lines, f"    {zsh_arguments(commands[0])} '*:file:_files' ;;", "esac", ""])


def fish_completion(commands: list[Command]) -> str:
    any_command = "__fish_seen_subcommand_from " + " ".join(command.name for command in commands[1:])
    lines = [["-n", "__fish_use_subcommand", "-a", command.name, "-d", command.summary] for command in commands[1:]]
    for command in commands:
        condition = f"__fish_seen_subcommand_from {command.name}" if command.name else f"not {any_command}"
        for option in command.options:
            words = ["-n", condition, "-d", option.help]
            for name in option.names:
                words += ["-l" if name.startswith("--") else "-s", name.lstrip("-")]
            if option.value:
                words += ["-r"] if option.takes_path else ["-x", "-a", " ".join(option.choices)]
            lines.append(words)
    return "".join(f"complete -c graphloupe {shlex.join(words)}\n" for words in lines)


def install(program: Path, share: Path) -> None:
    commands = read_commands(program)
    version = subprocess.check_output([program, "--version"], text=True).strip()
    files = {
        "man/man1/graphloupe.1.gz": gzip.compress(man_page(commands, version).encode(), mtime=0),
        "bash-completion/completions/graphloupe": bash_completion(commands).encode(),
        "zsh/vendor-completions/_graphloupe": zsh_completion(commands).encode(),
        "fish/vendor_completions.d/graphloupe.fish": fish_completion(commands).encode(),
    }
    for name, content in files.items():
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_bytes(content)
