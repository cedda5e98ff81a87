"""Writes docs/config.md and config/schema.json from the typed settings. `--check` only compares."""

import json
import operator
import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any, get_args

from pydantic import create_model
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from identiflow.catalogue import KINDS
from identiflow.config.base import Settings
from identiflow.config.data import DataSettings
from identiflow.config.study import Config, StudySettings, settings_of

SHARED: tuple[Any, ...] = (DataSettings,)
ROOT = Path(__file__).parents[1]
HEAD = """# Config reference

<!-- Written by `make docs` from the typed settings. -->

A config is a YAML file. Paths in it are relative to the folder that you run in. An unknown key is
an error that suggests the nearest known one. Editors that read JSON Schema can complete keys from
[config/schema.json](../config/schema.json).
"""


def within(annotation: Any) -> Iterator[tuple[type[Settings], str]]:
    """The sections that a field may hold, each with the path from the field to it."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation, ""
    named = getattr(annotation, "__origin__", None) is dict
    for argument in get_args(annotation):
        yield from ((kind, ".<name>" * named + path) for kind, path in within(argument))


def row(name: str, field: FieldInfo) -> str:
    required = field.is_required() and name not in ("model", "petab")
    default = "required" if required else field.get_default(call_default_factory=True)
    if (
        default is None
        or default is PydanticUndefined
        or isinstance(default, Settings | list | dict)
    ):
        default = ""
    elif not field.is_required():
        default = f"`{json.dumps(default).strip(chr(34))}`"
    text = " ".join((field.description or "").split()).replace("|", "\\|")
    return f"| `{name}` | {default} | {text} |"


def own_fields(kind: type[Settings]) -> dict[str, FieldInfo]:
    """Without those that it shares with a section that has a table of its own."""
    shared = {name for base in SHARED if base in kind.__mro__[1:] for name in base.model_fields}
    return {name: field for name, field in kind.model_fields.items() if name not in shared}


def sections(kind: type[Settings], path: str, seen: set[type[Settings]]) -> Iterator[str]:
    if kind in seen:
        return
    seen.add(kind)
    title = f"`{path.removeprefix('.').removeprefix('studies.<name>.')}`" if path else "Top level"
    if "type" in kind.model_fields and path.endswith("model"):
        title += f" with `type: {get_args(kind.model_fields['type'].annotation)[0]}`"
    fields = list(own_fields(kind).items())
    if kind is StudySettings:  # with what each kind of model, and each analysis, adds to it
        fields += [item for one in KINDS for item in settings_of(one).model_fields.items()]
    yield f"\n## {title}\n\n{' '.join((kind.__doc__ or '').split())}\n"
    yield "| Key | Default | Meaning |\n|---|---|---|"
    yield from (row(name, dict(reversed(fields))[name]) for name in dict(fields))
    for name, field in fields:
        for inner, rest in within(field.annotation):
            yield from sections(inner, f"{path}.{name}{rest}", seen)


def schema() -> dict[str, Any]:
    any_study: Any = reduce(operator.or_, map(settings_of, KINDS))
    studies = dict[str, any_study], Config.model_fields["studies"]
    return create_model("Config", __base__=Config, studies=studies).model_json_schema()


def main() -> None:
    pages = {
        ROOT / "docs/config.md": "\n".join([HEAD.rstrip(), *sections(Config, "", set())]) + "\n",
        ROOT / "config/schema.json": json.dumps(schema(), indent=1) + "\n",
    }
    for path, text in pages.items():
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path} is out of date")


if __name__ == "__main__":
    main()
