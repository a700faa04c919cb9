"""Writes task folders and sets, and puts them in place only when all of them are good."""

import gzip
import hashlib
import json
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import yaml_text
from .messages import Refusal

MAX_NAME_LENGTH = 100
# Larger rows are compressed, since a task's folder may hold only 256 MiB.
MAX_PLAIN_BYTES = 32 << 20
# The first line of each file that an importer writes, and by which --force knows its folders.
HEADER = "# Written by `assay import`.\n"
TASK_FILE = "task.yaml"
SET_FILE = "task-set.yaml"


def name_for(foreign: str) -> str:
    """Another tool's name as one that assay takes: arc_easy is arc-easy."""
    letters = unicodedata.normalize("NFKD", foreign).encode("ascii", "ignore").decode()
    name = re.sub("[^a-z0-9]+", "-", letters.lower()).strip("-")
    if name and len(name) <= MAX_NAME_LENGTH and foreign.isascii():
        return name
    # Part of the name is lost, so a digest keeps it apart from others.
    digest = hashlib.sha256(foreign.encode()).hexdigest()[:8]
    return f"{name[: MAX_NAME_LENGTH - 9]}-{digest}".lstrip("-")


def names_for(foreign: Iterable[str]) -> dict[str, str]:
    """Maps each of the names to assay's, and refuses two that would be the same."""
    owners: dict[str, str] = {}
    for each in foreign:
        name = name_for(each)
        if owners.setdefault(name, each) != each:
            raise Refusal(
                f"'{owners[name]}' and '{each}' would both be called '{name}'",
                "import them separately, into different folders",
            )
    return {each: name for name, each in owners.items()}


def write_rows(folder: Path, rows: Iterable[dict[str, Any]]) -> str:
    """Returns the name of the file. The same rows give the same bytes."""
    plain = folder / "rows.jsonl"
    with plain.open("w", encoding="utf-8", newline="") as out:
        for number, row in enumerate(rows):
            try:
                out.write(json.dumps(row, ensure_ascii=False) + "\n")
            except UnicodeEncodeError:
                raise Refusal(f"row {number} holds half a surrogate pair") from None
    if plain.stat().st_size <= MAX_PLAIN_BYTES:
        return plain.name
    packed = folder / "rows.jsonl.gz"
    with plain.open("rb") as source, gzip.GzipFile(packed, "wb", 6, mtime=0) as target:
        shutil.copyfileobj(source, target)
    plain.unlink()
    return packed.name


def write_yaml(path: Path, document: dict[str, Any]) -> None:
    path.write_text(HEADER + yaml_text.dump(document), encoding="utf-8")


def validate(folder: Path, assay: str) -> None:
    """Refuses a task that assay could not run or score."""
    done = subprocess.run(
        [assay, "task", "validate", "."],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        said = done.stdout.strip().replace("\n", "\n  ")
        raise Refusal(f"assay could not run it as it stands:\n  {said}")


def was_imported(folder: Path) -> bool:
    files = [folder / TASK_FILE, folder / SET_FILE]
    return not folder.is_symlink() and any(
        file.is_file() and file.read_bytes().startswith(HEADER.encode()) for file in files
    )


def check_free(folder: Path, force: bool) -> None:
    if not folder.exists() and not folder.is_symlink():
        return
    if not was_imported(folder):
        raise Refusal(f"'{folder}' exists, and was not imported", "choose another --output")
    if not force:
        raise Refusal(f"'{folder}' exists", "--force replaces it")


@contextmanager
def staged(output: Path, force: bool) -> Iterator[Path]:
    """Gives a folder to write in. What it holds moves to `output` if the block ends well."""
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".import-", dir=output) as temporary:
        new, old = Path(temporary, "new"), Path(temporary, "old")
        new.mkdir()
        old.mkdir()
        yield new
        names = sorted(path.name for path in new.iterdir())
        for name in names:
            check_free(output / name, force)
        for name in names:
            if (output / name).exists():
                (output / name).rename(old / name)
            (new / name).rename(output / name)
