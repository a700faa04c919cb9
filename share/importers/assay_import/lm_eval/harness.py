"""The installed harness: its index of tasks, and their requests as `lm_eval` would build them."""

import difflib
import fnmatch
import importlib.metadata
import logging
import os
import random
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import messages
from ..messages import Refusal

# TaskManager.load came with this version.
OLDEST = "0.4.12"
# The defaults of `lm_eval --seed`.
PYTHON_SEED = 0
NUMPY_SEED = 1234
FEW_SHOT_SEED = 1234


@dataclass(frozen=True)
class Loaded:
    tasks: dict[str, Any]  # by the harness's names
    averages_tasks: bool  # it is a group whose figures give each task the same weight


def numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


def installed_version() -> str:
    hint = (
        f"install it with: {sys.executable} -m pip install 'lm_eval>={OLDEST}'\n"
        "      or name a Python that has it with --python"
    )
    try:
        version = importlib.metadata.version("lm_eval")
    except importlib.metadata.PackageNotFoundError:
        raise Refusal("lm-evaluation-harness is not installed", hint) from None
    if numbers(version) < numbers(OLDEST):
        raise Refusal(f"lm-evaluation-harness {version} is too old", hint)
    return version


@contextmanager
def failures_refused() -> Iterator[None]:
    """For a block that runs the harness or a task's Python, which may raise anything."""
    try:
        yield
    except Refusal:
        raise
    except ImportError as error:
        hint = f"install the missing package with {sys.executable} -m pip"
        raise Refusal(f"the harness failed: {error}", hint) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise Refusal(f"the harness failed: {type(error).__name__}: {error}") from error


def silence() -> None:
    """Its warnings are about running a model, or about the other tasks of its index."""
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    if messages.is_quiet() or not sys.stderr.isatty():
        os.environ.setdefault("TQDM_DISABLE", "1")
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")


class Harness:
    def __init__(self, include_paths: list[str]) -> None:
        for path in include_paths:
            if not Path(path).is_dir():
                raise Refusal(f"--include-path: '{path}' is not a folder")
        self.version = installed_version()
        silence()
        with failures_refused():
            from lm_eval.tasks import TaskManager

            self._manager = TaskManager(include_path=include_paths)
        self._index = self._manager.task_index

    def task_names(self) -> list[str]:
        return list(self._manager.all_subtasks)

    def is_task(self, name: str) -> bool:
        """Else it is a group or a tag."""
        return self._index[name].kind.name in ("TASK", "PY_TASK")

    def matching(self, pattern: str) -> list[str]:
        names = [pattern] if pattern in self._index else fnmatch.filter(self._index, pattern)
        if not names:
            near = difflib.get_close_matches(pattern, self._index, n=1, cutoff=0.8)
            raise Refusal(
                f"the harness has no task, group or tag '{pattern}'",
                f"did you mean '{near[0]}'?" if near else "--list shows its tasks",
            )
        return sorted(names)

    def configs(self, name: str) -> dict[str, dict[str, Any]]:
        """The configuration of each task that the name stands for. No task's Python is run."""
        with failures_refused():
            return dict(self._members(name, {}))

    def _members(self, member: Any, inherited: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        own = {"task": member} if isinstance(member, str) else dict(member)
        name = own.pop("group") if "group" in own else own.pop("task")
        entry = self._index.get(name)
        config = {**(entry.cfg or {} if entry else {}), **inherited, **own}
        if entry and entry.kind.name == "TAG":
            children = sorted(entry.tags)
        elif isinstance(config.get("task"), list):
            children = config["task"]
        else:
            yield name, config
            return
        passed_on = {key: value for key, value in config.items() if key not in ("task", "group")}
        for child in children:
            yield from self._members(child, passed_on)

    def load(self, name: str) -> Loaded:
        """Fetches the datasets, and runs the tasks' Python."""
        with failures_refused():
            import numpy

            random.seed(PYTHON_SEED)
            numpy.random.seed(NUMPY_SEED)
            loaded = self._manager.load([name])
        group = loaded["groups"].get(name)
        figures = group.aggregate_metric_list or [] if group is not None else []
        return Loaded(loaded["tasks"], any(not figure.weight_by_size for figure in figures))


def config_of(task: Any) -> dict[str, Any]:
    """A loaded task's configuration, with the harness's defaults filled in."""
    from lm_eval.api.task import ConfigurableTask

    return vars(task.config) if type(task) is ConfigurableTask else {"class": type(task)}


def build_requests(task: Any, few_shot: int | None, limit: int | None) -> int:
    """Fills task.instances, and returns the number of examples in each prompt."""
    count: int | None = task.config.num_fewshot
    # As in the harness, a task that sets 0 takes no examples whatever is asked.
    if few_shot is not None and count != 0:
        count = few_shot
    task.set_config(key="num_fewshot", value=count or 0)
    task.set_fewshot_seed(seed=FEW_SHOT_SEED)
    task.build_all_requests(limit=limit)
    return count or 0
