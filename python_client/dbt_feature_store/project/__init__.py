"""Reads a dbt project: definitions from its manifest, and state from its latest models."""

from .build import Build, BuiltTable
from .models import TableModels
from .project import Project
from .relations import Relation

__all__ = ["Build", "BuiltTable", "Project", "Relation", "TableModels"]
