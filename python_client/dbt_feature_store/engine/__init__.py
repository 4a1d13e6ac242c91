"""The engine: it takes events, answers lookups, and keeps the stores in step."""

from .engine import FeatureEngine

__all__ = ["FeatureEngine"]
