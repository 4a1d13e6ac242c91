"""What `update()` answers, by brute force."""

from copy import copy
from datetime import timedelta

LATENESS = timedelta(minutes=5)


def known_at(table, row):
    return max(filter(None, [table.time(row), row.get(table.meta.get("created_column"))]))


def newest_moment(table, key):
    return max(known_at(table, row) for row in table.rows[key])


def take(table, row):
    """Adds the row to a brute-force table. Gives the moment answered for, the answer, and if it was new."""
    key, event_id = table.key(row), table.event_id(row)
    before = len(table.rows[key])
    table.add(row)
    rows, is_new = table.rows[key], len(table.rows[key]) > before
    place = before if is_new else [table.event_id(each) for each in rows].index(event_id)
    moment, newest = known_at(table, rows[place]), newest_moment(table, key)
    if moment < newest - LATENESS:
        return newest, table.at(key, newest), is_new
    so_far = copy(table)
    later_ties = table.time(rows[place]) == moment
    so_far.rows = {
        key: [
            each for n, each in enumerate(rows) if n <= place or not later_ties or table.time(each) != moment
        ]
    }
    return moment, so_far.at(key, moment), is_new
