"""Turns a template into functions made for one table, which spares each event the loops over definitions."""

import linecache
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from types import CodeType
from typing import Any

import jinja2


class Namespace(dict[str, Any]):
    """The globals of generated code. Users' names and literals reach the code only through here."""

    def constant(self, value: object) -> str:
        name = f"_{len(self)}"
        self[name] = value
        return name

    def run(self, template: str, **context: object) -> dict[str, Any]:
        source = _template(template).render(constant=self.constant, **context)
        scope = dict(self)
        exec(_compiled(template, source), scope)
        return scope


@lru_cache(64)
def _compiled(template: str, source: str) -> CodeType:
    filename = f"<{template} {sha256(source.encode()).hexdigest()[:8]}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)  # for tracebacks
    return compile(source, filename, "exec")


@cache
def _template(name: str) -> jinja2.Template:
    text = Path(__file__).with_name(f"{name}.py.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(text)
