"""What an importer says, in the form that assay's other commands use."""

import os
import re
import sys

_command = "import"
_quiet = False
_stdout = 1


class Refusal(Exception):
    """Something cannot be imported. The text says why, and the hint what to do."""

    def __init__(self, text: str, hint: str = "") -> None:
        super().__init__(text)
        self.hint = hint

    def about(self, subject: str) -> "Refusal":
        return Refusal(f"{subject}: {self}", self.hint)


def start(command: str, quiet: bool) -> None:
    """Names the command in messages, and keeps stdout for `result`: other tools print there too."""
    global _command, _quiet, _stdout
    _command, _quiet, _stdout = command, quiet, os.dup(1)
    os.dup2(2, 1)


def is_quiet() -> bool:
    return _quiet


def printable(text: str) -> str:
    """Escapes control characters but tab and newline, as the text may come from a dataset."""
    unprintable = "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
    return re.sub(unprintable, lambda match: ascii(match[0])[1:-1], text)


def result(line: str) -> None:
    data = f"{printable(line)}\n".encode()
    while data:
        data = data[os.write(_stdout, data) :]


def note(text: str) -> None:
    if not _quiet:
        print(printable(text), file=sys.stderr)


def warn(text: str) -> None:
    print(printable(f"assay {_command}: warning: {text}"), file=sys.stderr)


def report(refusal: Refusal) -> None:
    print(printable(f"assay {_command}: {refusal}"), file=sys.stderr)
    if refusal.hint:
        print(printable(f"hint: {refusal.hint}"), file=sys.stderr)
