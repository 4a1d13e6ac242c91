"""A feature table with its rows and the questions to ask of it, and the dbt models that answer them."""

from dataclasses import dataclass
from datetime import datetime

from brute_force import History, Plain, listed
from expressions import SQL
from projects import Project


@dataclass
class Scenario:
    name: str
    columns: dict[str, str]
    meta: dict
    # Rows in order of arrival: those in a partial build, then those that come after it.
    early: list[dict]
    late: list[dict]
    # (key, moment) pairs: the labels of the training set, and the lookups.
    probes: list[tuple]
    as_of: datetime

    @property
    def rows(self):
        return self.early + self.late

    @property
    def is_history(self):
        return "features" in self.meta

    @property
    def keys(self):
        return listed(self.meta["entity_column"])

    @property
    def source(self):
        return f"{self.name}_rows"

    @property
    def features(self):
        if self.is_history:
            return [name for name, _ in History(self.meta).features()]
        roles = [self.meta.get(f"{role}_column") for role in ("timestamp", "event_id", "created", "valid_to")]
        return [column for column in self.columns if column not in self.keys + roles]

    def reference(self, rows):
        by_day = self.columns[self.meta["timestamp_column"]] == "date"
        if self.is_history:
            return History(self.meta, rows, SQL, by_day=by_day)
        return Plain(self.meta, rows, columns=self.features, by_day=by_day)

    def add_served_models(self, project: Project, rows, tests=()) -> None:
        """The feature table over `rows`, and the latest model that the client reads."""
        meta = {**self.meta, "entity": self.name}
        project.source(self.source, self.columns, rows, None if self.is_history else meta)
        if self.is_history:
            sql = f"feature_store.windowed_aggregate(source('raw', '{self.source}'))"
            project.model(f"{self.name}_history", jinja(sql), meta, tests=tests)
        latest = f"feature_store.latest_timestamp({self.feature()})"
        project.model(f"{self.name}_latest", jinja(latest), tests=tests)

    def add_offline_models(self, project: Project, tests=()) -> None:
        """The training set, which lists the table twice, and the latest rows at `as_of`."""
        # Labels have a zone where the table has none, and the other way round.
        zoned = self.columns[self.meta["timestamp_column"]] == "timestamptz"
        columns = {key: self.columns[key] for key in self.keys}
        columns |= {"asked_at": "timestamp" if zoned else "timestamptz", "probe": "int"}
        labels = [(*key, moment, number) for number, (key, moment) in enumerate(self.probes)]
        project.source(f"{self.name}_labels", columns, labels)

        label = {"columns": ["probe"], "entity_column": self.keys, "timestamp_column": "asked_at"}
        label = argument(f"source('raw', '{self.name}_labels')", label)
        features = f"[{self.feature(prefix='before_')}, {self.feature(prefix='at_', inclusive=True)}]"
        training = f"feature_store.create_dataset({label}, {features})"
        project.model(f"{self.name}_training", jinja(training), tests=tests)
        as_of = f"feature_store.latest_timestamp({self.feature()}, as_of='{self.as_of}')"
        project.model(f"{self.name}_as_of", jinja(as_of), tests=tests)

    def feature(self, **options) -> str:
        if self.is_history:
            return argument(f"ref('{self.name}_history')", options)
        return argument(f"source('raw', '{self.source}')", {"columns": self.features, **options})


def argument(table: str, options: dict) -> str:
    return f"dict(table={table}, **{options})"


def jinja(expression: str) -> str:
    return "{{ " + expression + " }}"
