"""Tells whether features, users' functions among them, are the same as in another process."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from hashlib import sha256
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..features import Aggregate


def fingerprint(features: Sequence[Aggregate]) -> bytes:
    digest = sha256(sys.version.encode())
    for feature in features:
        parts = [
            feature.name,
            feature.state_id,
            str(feature.window),
            feature.function,
            feature.where_function,
        ]
        for part in _describe(parts, {}):
            digest.update(part.encode(errors="surrogatepass") + b"\0")
    return digest.digest()


def _describe(value: Any, seen: dict[int, object]) -> Iterator[str]:
    """Text that changes whenever the value does: for a function, its code and all that the code names."""
    if isinstance(value, str | bytes | int | float):
        yield repr(value)
    elif id(value) in seen:
        yield f"again {list(seen).index(id(value))}"
    else:
        seen[id(value)] = value  # kept alive, so that no other value gets its id
        yield type(value).__qualname__
        for part in _parts(value):
            yield from _describe(part, seen)
        yield "end"


def _parts(value: Any) -> Sequence[object]:
    match value:
        case ModuleType() | BuiltinFunctionType():
            return [value.__name__]
        case FunctionType() | type() if _is_library(value):
            return [value.__module__, value.__qualname__]
        case FunctionType():
            names = sorted(_names(value.__code__))
            named = [value.__globals__[name] for name in names if name in value.__globals__]
            named += [cell.cell_contents for cell in value.__closure__ or ()]
            modules = [vars(part) for part in named if isinstance(part, ModuleType) and not _is_library(part)]
            named += [module[name] for module in modules for name in names if name in module]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *named]
        case CodeType():
            return [value.co_code, value.co_names, *value.co_consts]
        case MethodType():
            return [value.__func__, value.__self__]
        case partial():
            return [value.func, value.args, value.keywords]
        case type():
            return [
                member
                for member in vars(value).values()
                if isinstance(member, FunctionType | int | float | str)
            ]
        case Mapping():
            return [part for item in value.items() for part in item]
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(map(repr, value))
        case np.ndarray() | pd.Index():
            return [value.shape, value.tolist()]
        case pd.Series() | pd.DataFrame():
            return [value.to_numpy(), *value.axes]
    return [type(value), vars(value)] if hasattr(value, "__dict__") else [repr(value)]


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(
        *(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    )


def _is_library(value: Any) -> bool:
    """Installed code is known by its name. Its closures are not, as they hold the caller's values."""
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    name, file = getattr(module, "__name__", ""), getattr(module, "__file__", None) or ""
    is_installed = name.partition(".")[0] in sys.stdlib_module_names or "-packages" in file
    return is_installed and not getattr(value, "__closure__", None)
