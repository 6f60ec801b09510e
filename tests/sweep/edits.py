"""How the sweep names a field, and the edits that follow from one: add it, change it, remove it.

A path is words with spaces between. A word such as `name=TIER` picks the item of a list that has that value.
"""

import copy
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


def child(node: Any, word: str) -> Any:
    if "=" not in word:
        return node.get(word)
    key, value = word.split("=")
    return next((item for item in node if item.get(key) == value), None)


def put(node: Any, words: list[str], value: Any) -> None:
    """Sets the value, and makes what leads to it. None removes it, and what that leaves empty."""
    word, rest = words[0], words[1:]
    found = child(node, word)
    if found is None and value is None:
        return
    if rest:
        if found is None:
            put(node, [word], [] if "=" in rest[0] else {})
        put(child(node, word), rest, value)
        if not child(node, word):
            put(node, [word], None)
    elif "=" not in word:
        if value is None:
            del node[word]
        else:
            node[word] = copy.deepcopy(value)
    elif value is None:
        node.remove(found)
    else:
        key, name = word.split("=")
        at = len(node) if found is None else node.index(found)
        node[at : at + 1] = [{key: name, **copy.deepcopy(value)}]


def changed(document: Json, values: Json) -> Json:
    result = copy.deepcopy(document)
    for path, value in values.items():
        put(result, path.split(), value)
    return result


@dataclass(frozen=True)
class Edit:
    name: str
    before: Json
    after: Json


@dataclass(frozen=True)
class Field:
    path: str
    first: Any
    # With no second value, the field is only added and removed.
    second: Any = None
    # A required field is only changed.
    required: bool = False
    # What is there both before and after, and what comes and goes with the field.
    given: Json = field(default_factory=dict)
    along: Json = field(default_factory=dict)
    # Tells apart two entries for one path.
    note: str = ""

    @property
    def name(self) -> str:
        return ".".join(self.path.split()) + (f"({self.note})" if self.note else "")

    def edits(self, subject: str, base: Json, prefixes: dict[str, str]) -> Iterator[Edit]:
        """`prefixes` spells out the first word of each path."""

        def spelt(values: Json) -> Json:
            parts = ((path.partition(" "), value) for path, value in values.items())
            return {f"{prefixes.get(word, word)} {rest}": value for (word, _, rest), value in parts}

        start = changed(base, spelt(self.given))
        first = changed(start, spelt({**self.along, self.path: self.first}))
        name = f"{subject}:{self.name}"
        if self.second is not None:
            yield Edit(f"{name}:change", first, changed(first, spelt({self.path: self.second})))
        if not self.required:
            absent = changed(start, spelt(dict.fromkeys([*self.along, self.path])))
            yield Edit(f"{name}:add", absent, first)
            yield Edit(f"{name}:remove", first, absent)


def within(given: Json, *fields: Field) -> list[Field]:
    return [dataclasses.replace(one, given={**given, **one.given}) for one in fields]


def json_patch(old: Any, new: Any, at: str = "") -> list[Json]:
    """The smallest operations, as a person would write them: a removal is a `remove` and nothing more."""
    if old == new:
        return []
    if isinstance(old, dict) and isinstance(new, dict):
        steps: list[Json] = []
        for key in {**old, **new}:
            path = f"{at}/{key.replace('~', '~0').replace('/', '~1')}"
            if key not in new:
                steps.append({"op": "remove", "path": path})
            elif key not in old:
                steps.append({"op": "add", "path": path, "value": new[key]})
            else:
                steps += json_patch(old[key], new[key], path)
        return steps
    if isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new):
            return [step for i, item in enumerate(old) for step in json_patch(item, new[i], f"{at}/{i}")]
        for i in range(max(len(old), len(new))):
            if old[:i] + old[i + 1 :] == new:
                return [{"op": "remove", "path": f"{at}/{i}"}]
            if new[:i] + new[i + 1 :] == old:
                return [{"op": "add", "path": f"{at}/{i}", "value": new[i]}]
    return [{"op": "replace", "path": at, "value": new}]


def merge_patch(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {key: merge_patch(old.get(key), new.get(key)) for key in {**old, **new} if old.get(key) != new.get(key)}
