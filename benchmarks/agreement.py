"""Whether two contestants gave the same answer."""

import numpy as np
import pyarrow as pa

IDENTITY = ("label_id", "user_id", "region", "ts")
# Looser than our own rule, since peers that subtract expired values keep their rounding errors.
RELATIVE, ABSOLUTE = 1e-6, 1e-3


class Disagreement(Exception):
    pass


def compare(ours: pa.Table, theirs: pa.Table, peer: str) -> int:
    """Compares every column of `theirs`, in any order of rows. Gives the number of values compared."""
    if missing := set(theirs.column_names) - set(ours.column_names):
        raise Disagreement(f"{peer} has columns that we lack: {sorted(missing)}")
    if len(ours) != len(theirs):
        raise Disagreement(f"{peer} has {len(theirs):,} rows, and we have {len(ours):,}")
    identity = [name for name in IDENTITY if name in theirs.column_names]
    ours, theirs = (table.sort_by([(name, "ascending") for name in identity]) for table in (ours, theirs))
    # SQL sees a whole tie at once and a stream sees it row by row, so they meet at its last row.
    is_last = np.zeros(len(ours), bool)
    is_last[-1] = True
    for name in identity:
        column = ours[name].to_numpy()
        is_last[:-1] |= column[1:] != column[:-1]
    for name in theirs.column_names:
        if name in identity or name == "event_type":
            wrong = ours[name].to_numpy() != theirs[name].to_numpy()
        else:
            mine, other = (table[name].cast(pa.float64()).to_numpy() for table in (ours, theirs))
            wrong = is_last & ~np.isclose(mine, other, RELATIVE, ABSOLUTE, equal_nan=True)
        if wrong.any():
            row = int(wrong.argmax())
            [place] = ours.select(identity).take([row]).to_pylist()
            raise Disagreement(
                f"{name} differs in {wrong.sum():,} rows: at {place}, "
                f"{peer} has {theirs[name][row]} and we have {ours[name][row]}"
            )
    return int(is_last.sum()) * (theirs.num_columns - len(identity))
