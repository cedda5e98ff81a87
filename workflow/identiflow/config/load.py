"""The one reader of config files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from identiflow.config.study import Config
from identiflow.errors import InputError, suggestion

MAX_BYTES = 10_000_000
MAX_VALUES = 2_000_000
"""With each alias counted as all that it stands for."""
MAX_DEPTH = 50
MAX_DIGITS = 100


def _refuse(problem: str, mark: Any) -> None:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Loader(yaml.SafeLoader):
    """YAML as people mean it: `1e-3` is a number, `NO` is a name, and no key is given twice."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self.depth, self.values, self.sizes = 0, 0, dict[int, int]()

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Refuses what would take too long or too much memory, before any of it is built."""
        mark, before, alias = self.get_mark(), self.values, self.check_event(yaml.AliasEvent)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            _refuse(f"lists and keys are nested more than {MAX_DEPTH} deep", mark)
        node: Any = super().compose_node(parent, index)
        self.depth -= 1
        if alias and id(node) not in self.sizes:
            _refuse("an alias stands within its own anchor", mark)
        self.values += self.sizes[id(node)] if alias else 1
        self.sizes[id(node)] = self.values - before
        if self.values > MAX_VALUES:
            _refuse(f"with its aliases written out, it has over {MAX_VALUES:,} values", mark)
        if node.tag.endswith(":int") and len(node.value) > MAX_DIGITS:
            _refuse(f"a whole number has more than {MAX_DIGITS} digits", node.start_mark)
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    _refuse(f"the key '{key.value}' is given twice", key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9]\d*)",
    "float": r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def load(paths: Sequence[Path | str], overrides: Mapping[str, Any] | None = None) -> Config:
    """The config in these files. A top-level key of a later one replaces an earlier one's."""
    merged: dict[str, Any] = {}
    for path in paths:
        merged |= read(Path(path))
    return validate(merged | dict(overrides or {}), ", ".join(map(str, paths)))


def validate(content: Mapping[str, Any], source: str) -> Config:
    try:
        return Config.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error)}") from None


def explain(error: ValidationError) -> str:
    """The first fault, with the path of keys that leads to it."""
    fault = error.errors()[0]
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing":
        cause = "this is missing"
    elif fault["type"] == "literal_error":
        cause = f"unknown choice '{fault['input']}'; " + suggestion(
            str(fault["input"]), re.findall("'(.*?)'", fault["ctx"]["expected"])
        )
    elif fault["type"] == "dict_type":
        cause = f"expected `name: value` pairs, not {fault['input']!r:.60}"
    elif fault["type"] in ("float_parsing", "finite_number"):
        cause = f"expected a finite number, such as 0.5 or 1e-3, not {fault['input']!r:.60}"
    elif fault["type"] != "value_error":
        cause = f"{cause.removeprefix('Input ')}, but is {fault['input']!r:.60}"
    where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    return f"{where}: {cause}" if where else cause


def read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_BYTES:,} bytes for a config")
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"cannot read the config '{path}': {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{path}{line}: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(
            f"{path} is not UTF-8 text; save it so ({error})".splitlines()[0]
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, with the studies under `studies`")
    return content
