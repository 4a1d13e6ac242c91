"""The parts of the OpenAPI description that FastAPI cannot see: endpoints read their own input, for speed."""

from typing import Any

Schema = dict[str, Any]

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
    responses = {"200": _json(answer), "default": {"description": "Refused or failed.", **_json(_ERROR)}}
    request = {"requestBody": {"required": True, **_json(body)}} if body else {}
    return {"parameters": list(parameters), "responses": responses, **request}


EVENTS = _operation({"oneOf": [_OBJECT, _OBJECTS]}, _SOURCE, body={"oneOf": [_OBJECT, _OBJECTS]})
LOOKUP = _operation(_OBJECT, _ENTITY, _KEY, _AS_OF)
LOOKUPS = _operation(_OBJECTS, _ENTITY, _AS_OF, body=_OBJECTS)
REFRESH = _operation(
    {"type": "object", "properties": {"kept": {"type": "integer"}, "superseded": {"type": "integer"}}}
)
HEALTH = _operation(_OBJECT)


def require_token(document: Schema) -> None:
    document.setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
