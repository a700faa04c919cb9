"""Finds the built-in task for a benchmark that cannot be imported."""

from pathlib import Path

from .folders import name_for

TASKS = Path(__file__).resolve().parents[2] / "tasks"


def builtin_for(foreign: str) -> str | None:
    """The built-in task with the longest name whose words the other tool's name begins with."""
    words = f"{name_for(foreign)}-"
    fitting = [task.name for task in TASKS.iterdir() if words.startswith(f"{task.name}-")]
    return max(fitting, key=len) if fitting else None
