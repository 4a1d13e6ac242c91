"""The OpenAPI description."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from starlette.routing import Route

type Schema = dict[str, Any]

_OBJECT: Schema = {"type": "object", "additionalProperties": True}
_OBJECTS: Schema = {"type": "array", "items": _OBJECT}
_ERROR: Schema = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}

_ENTITY = {"name": "entity", "in": "path", "required": True, "schema": {"type": "string"}}
_KEY = {
    "name": "key",
    "in": "query",
    "description": "One parameter per key column, as in user_id=7.",
    "required": True,
    "style": "form",
    "explode": True,
    "schema": {"type": "object", "additionalProperties": {"type": "string"}},
}
_AS_OF = {
    "name": "as_of",
    "in": "query",
    "description": "The moment to answer for. Default: now.",
    "schema": {"type": "string", "format": "date-time"},
}
_SOURCE = {
    "name": "source",
    "in": "query",
    "description": "The relation that the events are rows of. Required if there are several.",
    "schema": {"type": "string"},
}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(answer: Schema, *parameters: Schema, body: Schema | None = None) -> Schema:
    responses = {
        "200": {"description": "The answer.", **answer},
        "default": {"description": "Refused or failed.", **_json(_ERROR)},
    }
    request = {"requestBody": {"required": True, **_json(body)}} if body else {}
    return {"parameters": list(parameters), "responses": responses, **request}


_ONE_OR_MANY = {"oneOf": [_OBJECT, _OBJECTS]}
_COUNTS = {"type": "object", "properties": {"kept": {"type": "integer"}, "superseded": {"type": "integer"}}}
_OPERATIONS = {
    "get_features": _operation(_json(_OBJECT), _ENTITY, _KEY, _AS_OF),
    "get_many_features": _operation(_json(_OBJECTS), _ENTITY, _AS_OF, body=_OBJECTS),
    "post_events": _operation(_json(_ONE_OR_MANY), _SOURCE, body=_ONE_OR_MANY),
    "refresh": _operation(_json(_COUNTS)),
    "health": _operation(_json(_OBJECT)),
    "metrics": _operation({"content": {"text/plain": {"schema": {"type": "string"}}}}),
}


def describe(routes: Iterable[Route], *, needs_token: bool) -> Schema:
    paths: dict[str, Schema] = {}
    for route in routes:
        operation = {"operationId": route.name, "summary": route.endpoint.__doc__, **_OPERATIONS[route.name]}
        for method in (route.methods or set()) - {"HEAD"}:
            paths.setdefault(route.path, {})[method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "dbt-feature-store", "version": version("dbt-feature-store")},
        "paths": paths,
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}] if needs_token else [],
    }
