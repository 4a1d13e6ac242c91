"""Looks into a dbt project's features, and checks them. Nothing here writes."""

from .explaining import Explanation, explain
from .listing import FeatureInfo, list_features
from .reports import Difference, TableReport, Verification
from .verifying import verify

__all__ = [
    "Difference",
    "Explanation",
    "FeatureInfo",
    "TableReport",
    "Verification",
    "explain",
    "list_features",
    "verify",
]
