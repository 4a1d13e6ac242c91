"""Reads a dbt project: definitions from its manifest, and state from its latest models."""

from .build import Build, BuiltTable
from .project import Project
from .relations import Relation
from .served import ServedTable

__all__ = ["Build", "BuiltTable", "Project", "Relation", "ServedTable"]
