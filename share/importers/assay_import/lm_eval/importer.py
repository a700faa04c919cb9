"""`assay import lm-eval`: checks all that was named, and then writes a task or a set for each."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import catalogue, folders, messages
from ..messages import Refusal
from . import harness, rows, scoring, settings

# The org of a set's members, until `task-set push --with-members` moves them to the user's.
ORG = "lm-eval"
MAX_REFUSALS_SHOWN = 10


@dataclass(frozen=True)
class Order:
    """The command line."""

    assay: str
    names: list[str]
    output: str | None
    few_shot: int | None
    limit: int | None
    include_paths: list[str]
    force: bool
    list_only: bool


def protocol_of(config: Mapping[str, Any]) -> tuple[scoring.Scoring, dict[str, Any]]:
    """How the task is scored, and the keys of task.yaml that say how its model is asked."""
    rule = scoring.translate(config)
    keys = dict(rows.TEMPLATES[rule.kind])
    if rule.kind == "generate_until":
        keys["settings"] = settings.translate(config)
    if rule.repeats > 1:
        keys["repeats"] = rule.repeats
    return rule, keys


def obstacle(config: Mapping[str, Any]) -> str | None:
    try:
        protocol_of(config)
    except Refusal as refusal:
        return str(refusal)
    return None


def print_list(source: harness.Harness, names: list[str]) -> None:
    configs = {}
    for name in names or source.task_names():
        configs.update(source.configs(name))
    obstacles = {name: obstacle(config) for name, config in sorted(configs.items())}
    for name, why in obstacles.items():
        messages.result(f"{name}\trefused\t{why}" if why else f"{name}\taccepted")
    accepted = sum(why is None for why in obstacles.values())
    messages.note(f"{accepted} of {len(obstacles)} tasks of lm-eval {source.version} are accepted.")


def check_all(source: harness.Harness, names: list[str]) -> None:
    """Refuses what the configurations alone rule out, before any dataset is fetched."""
    refused: dict[str, str] = {}
    hints = []
    for name in names:
        configs = source.configs(name)
        folders.names_for(configs)
        found = {task: why for task, config in configs.items() if (why := obstacle(config))}
        refused |= found
        if 0 < len(found) < len(configs):
            hints.append(f"name the other tasks of '{name}' themselves; --list shows them")
    if not refused:
        return
    builtins = sorted({builtin for task in refused if (builtin := catalogue.builtin_for(task))})
    hints[:0] = [f"try the built-in task '{name}'; see assay-catalogue(7)" for name in builtins]
    lines = [f"'{task}': {why}" for task, why in refused.items()]
    if len(lines) > MAX_REFUSALS_SHOWN:
        lines[MAX_REFUSALS_SHOWN:] = [f"and {len(lines) - MAX_REFUSALS_SHOWN} more"]
    subject = lines[0] if len(refused) == 1 else "\n  ".join([f"{len(refused)} tasks:", *lines])
    raise Refusal(f"cannot import {subject}", "\n      ".join(hints))


def version_for(theirs: object) -> str:
    """The harness's version of a task as X.Y.Z; 0.0.0 if it has none in numbers."""
    parts = str(theirs).split(".") if re.fullmatch(r"\d+(\.\d+){0,2}", str(theirs)) else []
    return ".".join(str(int(part)) for part in [*parts, "0", "0", "0"][:3])


def write_task(folder: Path, task: Any, harness_version: str, order: Order) -> None:
    name = task.task_name
    config = harness.config_of(task)
    rule, keys = protocol_of(config)
    with harness.failures_refused():
        few_shot = harness.build_requests(task, order.few_shot, order.limit)
        made = list(rows.rows_of(task, rule))
    # The rows are all that is needed now, and a group's other tasks are still to come.
    task.instances.clear()
    if order.few_shot and not few_shot:
        messages.warn(f"'{name}' sets num_fewshot to 0, so as in the harness it has no examples")
    goldless = sum(row.get("gold") == [] for row in made)
    if goldless:
        messages.warn(f"'{name}' has no right answer in {goldless} of {len(made)} documents")

    version = (config.get("metadata") or {}).get("version")
    origin = {
        "from": "lm-eval",
        "version": harness_version,
        "task": name,
        "task_version": None if version is None else str(version),
        "few_shot": few_shot,
    }
    if order.limit:
        origin["limit"] = order.limit
    folder.mkdir(parents=True)
    document = {
        "name": folder.name,
        "version": version_for(version),
        "description": f"{name} of lm-evaluation-harness {harness_version}, {few_shot}-shot.",
        "imported": origin,
        **keys,
        "dataset": {"source": folders.write_rows(folder, made), "id": "doc_id"},
        "verification": rule.verification,
    }
    folders.write_yaml(folder / folders.TASK_FILE, document)
    folders.validate(folder, order.assay)
    messages.note(f"{name}: {len(made)} {'row' if len(made) == 1 else 'rows'}, {few_shot}-shot")


def write_set(folder: Path, name: str, members: list[str], harness_version: str) -> None:
    document = {
        "name": folder.name,
        "description": f"{name} of lm-evaluation-harness {harness_version}.",
        "source": "lm-eval",
        "members": [f"{ORG}/{member}" for member in members],
    }
    folders.write_yaml(folder / folders.SET_FILE, document)


def write_one(folder: Path, source: harness.Harness, name: str, order: Order) -> None:
    subject = name
    try:
        loaded = source.load(name)
        if not loaded.tasks:
            raise Refusal("it has no tasks")
        members = folders.names_for(loaded.tasks)
        for subject, task in loaded.tasks.items():
            place = folder if source.is_task(name) else folder / ORG / members[subject]
            write_task(place, task, source.version, order)
    except Refusal as refusal:
        raise refusal.about(f"cannot import '{subject}'") from None
    if not source.is_task(name):
        write_set(folder, name, list(members.values()), source.version)
    if loaded.averages_tasks:
        messages.warn(
            f"the harness does not weigh the members of '{name}' by their sizes, "
            "as a run's mean does; see GROUPS in assay-import(1)"
        )


def suggest_run(folder: Path, is_task: bool) -> None:
    path = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    create = "assay evaluation create {} --model MODEL"
    if is_task:
        messages.note("Next: " + create.format(f"--task {path}"))
    else:
        messages.note(f"Next: assay task-set push {path} --with-members")
        messages.note("      " + create.format(f"--task-set {folder.name}"))


def run(command_line: dict[str, Any]) -> None:
    order = Order(**command_line)
    source = harness.Harness(order.include_paths)
    names = list(dict.fromkeys(name for each in order.names for name in source.matching(each)))
    if order.list_only:
        print_list(source, names)
        return

    assert order.output
    output = Path(order.output)
    check_all(source, names)
    ours = folders.names_for(names)
    for name in names:
        folders.check_free(output / ours[name], order.force)
    with folders.staged(output, order.force) as stage:
        for name in names:
            write_one(stage / ours[name], source, name, order)
    for name in names:
        messages.result(str(output / ours[name]))
    suggest_run(output / ours[names[0]], source.is_task(names[0]))
