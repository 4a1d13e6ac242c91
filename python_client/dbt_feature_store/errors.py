"""Errors that a user can mend. Bad input and bad definitions are plain `ValueError`s."""


class FeatureStoreError(RuntimeError):
    """Something outside the call's own arguments is wrong. The message says what to do."""


class ProjectError(FeatureStoreError):
    """The dbt project or its build cannot be served."""


class StoreError(FeatureStoreError):
    """The offline store cannot be read, written or restored."""
