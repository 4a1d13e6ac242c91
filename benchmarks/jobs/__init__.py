"""A job is a module with `contests()`. Its docstring is printed with its table, and says what is timed."""

SUITES = {
    "main": ["compute", "update", "lookup", "from_dbt", "history", "dataset", "plain_dataset", "incremental"],
    "wide": ["startup", "variety", "streams", "serving", "growth", "big_build", "level_off"],
}
