"""What each piece of SQL in the tests' features means, in Python, for the brute-force reference."""


def strict(function, *columns):
    """`function` of those columns, or null if one of them is, as in SQL."""

    def evaluate(row):
        values = [row[column] for column in columns]
        return None if None in values else function(*values)

    return evaluate


def ratio(top, bottom):
    return top / bottom if bottom else None


SQL = {
    "kind = 'sale'": strict(lambda kind: kind == "sale", "kind"),
    "kind <> 'sale'": strict(lambda kind: kind != "sale", "kind"),
    "kind is null or i < 0": lambda row: row["kind"] is None or (row["i"] is not None and row["i"] < 0),
    "i between 0 and 3": strict(lambda i: 0 <= i <= 3, "i"),
    "i * 2": strict(lambda i: i * 2, "i"),
    "coalesce(i, 7)": lambda row: 7 if row["i"] is None else row["i"],
    "extract(hour from ts) < 6": strict(lambda ts: ts.hour < 6, "ts"),
    "spent >= 100 and spent_1h >= 100": lambda row: min(row["spent"], row["spent_1h"]) >= 100,
    "n > 1": strict(lambda n: n > 1, "n"),
    "total / nullif(n, 0)": strict(ratio, "total", "n"),
    # The flights example.
    "dep_delay > 0": strict(lambda delay: delay > 0, "dep_delay"),
    "dep_delay > 15": strict(lambda delay: delay > 15, "dep_delay"),
    "late_3h / nullif(departures_3h, 0)": strict(ratio, "late_3h", "departures_3h"),
}
