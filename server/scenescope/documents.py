"""Users' text files: reading them, parsing YAML and JSON within limits, and saying which key is wrong."""

import difflib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import yaml

from scenescope import limits
from scenescope.access import UNRESTRICTED, Access
from scenescope.errors import UserError


def readable(path: Path, access: Access, most_bytes: int = limits.DATA_BYTES) -> Path:
    if not access.check(path).is_file():
        raise UserError(
            f"{path}: {'this is not a file' if path.exists() else 'there is no such file'}. Check the path."
        )
    limits.check(path.stat().st_size, most_bytes, "bytes", path, "Split the file.")
    return path


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror or error}).") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text. Save it with the encoding UTF-8.") from None


def read_text(path: Path, access: Access = UNRESTRICTED, most_bytes: int = limits.DATA_BYTES) -> str:
    with reading(path):
        return readable(path, access, most_bytes).read_text("utf-8-sig")


def read_mapping(path: Path, access: Access = UNRESTRICTED, most_bytes: int = limits.DOCUMENT_BYTES) -> dict[str, Any]:
    return parse_mapping(read_text(path, access, most_bytes), path)


def parse_mapping(text: str, path: Path) -> dict[str, Any]:
    """JSON if the file is named so, and otherwise YAML, whose scalars all stay text until a schema types them."""
    try:
        data = json.loads(text, object_pairs_hook=_unique) if path.suffix.lower() == ".json" else _parse_yaml(text)
    except json.JSONDecodeError as error:
        cure = "Keys need double quotes, and there may be no comments and no comma before a closing bracket."
        problem = f"this is not valid JSON ({error.msg}). {cure}" if text.strip() else "the file is empty."
        raise UserError(f"{path}, line {error.lineno}: {problem}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = "".join(text.splitlines()[max(line - 2, 0) : line])
        cure = " Use plain spaces, not tabs or no-break spaces." if {"\t", "\xa0"} & set(near) else ""
        raise UserError(f"{path}, line {line}: this is not valid YAML ({error.problem}).{cure}") from None
    except RecursionError:
        raise UserError(f"{path}: it is nested more than {limits.DOCUMENT_DEPTH} deep.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path}: {str(error).splitlines()[0]}.") from None
    if not isinstance(data, dict):
        raise UserError(f"{path}: {'the file is empty' if data is None else 'it should hold keys with values'}.")
    return data


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to follow the news that `word` is unknown."""
    options = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(word.casefold(), options, 1, 0.5):
        return f"Did you mean {options[close[0]]!r}?"
    return f"Choose from: {', '.join(list(options.values())[:20])}."


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is given twice; keep one")
            seen.add(key)
    return mapping


class _TextLoader(yaml.CSafeLoader):
    """YAML 1.1 would read the name `007` as 7, `no` as false and the number `1e-3` as text. This guesses no type."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    yaml_constructors: ClassVar = yaml.SafeLoader.yaml_constructors | {
        f"tag:yaml.org,2002:{tag}": yaml.SafeLoader.construct_yaml_str
        for tag in ("int", "float", "bool", "timestamp", "binary")
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        try:
            _unique([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        except ValueError as error:
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from None
        return super().construct_mapping(node, deep)


def _parse_yaml(text: str) -> Any:
    """Measures first, on the flat stream of events, since a few aliases can stand for billions of values."""
    total, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _TextLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = limits.DOCUMENT_VALUES  # until it closes, an alias of it would be endless
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > limits.DOCUMENT_VALUES:
            raise ValueError(f"with its aliases written out, it has more than {limits.DOCUMENT_VALUES:,} values")
        if len(opened) > limits.DOCUMENT_DEPTH:
            raise RecursionError
    return yaml.load(text, _TextLoader)
