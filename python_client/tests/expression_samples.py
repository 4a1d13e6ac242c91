"""Rows and SQL on which Python is compared with each warehouse."""

from math import inf

# Each column's type and its twelve values.
# fmt: off
COLUMNS = {
    "i": ("int", [None, 0, 1, -7, 7, 2, 25, 2147483647, -3, 3, None, 100]),
    "j": ("bigint", [None, 0, 0, 2, -2, 5, None, 4611686018427387904, -1, 3, 4, -15]),
    "k": ("smallint", [None, 0, 1, 2, -2, 3, -1, 300, 5, -9, 2, None]),
    "x": ("double", [None, 0.0, 2.5, -2.5, 0.1, 2.675, 1000000000000000.0, inf, -0.5, 3.0, 1.005, 199.99]),
    "y": ("double", [None, 0.0, 0.0, 2.0, -3.0, None, 0.001, inf, 0.5, 3.0, 7.25, -1.0]),
    "r": ("real", [None, 0.0, 0.1, -2.5, 1.5, 0.1, 1000000.0, 3.0, None, 3.0, 0.7, 16.25]),
    "m": ("decimal(10,2)", [
        None, "0", "2.5", "-2.5", "0.1", "19.99", "12345678.9", "3", "-0.05", "3", "1", None,
    ]),
    "n": ("decimal(20,6)", [None, "0", "3", "0.000007", "0.1", "-1.5", "7", None, "99999.5", "3", "0", "2"]),
    "s": ("text", [
        None, "", "a", "Hello, World", " a b ", "é😀ß", "a%b_c", "a\\b", "B", "a,b,c", "a\nb", "ÉİΣ",
    ]),
    "p": ("text", [None, "", "a", "%o%", "_", "é%", "%", "b", None, ",", "a_b", "z"]),
    "v": ("text", [None, "7", " 12 ", "-2.5", "1e2", "x", "", "true", "nan", "1_0", "0x1F", "99999999999"]),
    "w": ("text", [
        None, "2024-03-10", "2024-3-1 9:05:07", "2024-03-10T12:00:00Z", "2024-03-10 12:00:00+02", "x",
        "2024-02-30", "2024-03-10 12:00", "2024/03/10", "2024-03", " 2024-03-10 ",
        "2024-03-10 12:00:00.1234567",
    ]),
    "b": ("boolean", [None, False, True, True, False, None, True, False, True, None, False, True]),
    "c": ("boolean", [None, False, False, True, True, True, None, None, True, False, True, False]),
    "t": ("timestamp", [
        None, "1970-01-01", "2024-03-10 12:00", "2024-02-29 23:59:59.999999", "1969-12-31 23:59:59.5",
        "2021-01-03 00:59", "2024-12-30 08:15:30.25", "2000-06-15 17:00", "2024-03-09", "2023-10-01 01:00",
        None, "2024-03-11 06:30",
    ]),
    "u": ("timestamp", [
        None, "1970-01-01", "2024-03-10 11:59", "2024-03-01", "1970-01-01 00:00:01", "2021-01-04 01:00",
        "2023-01-31 09:00", None, "2024-03-16 23:00", "2023-09-30 01:00:01", "2024-01-01",
        "2024-03-11 06:30",
    ]),
    "d": ("date", [
        None, "1970-01-01", "2024-03-10", "2024-02-29", "1969-12-31", "2021-01-03", None, "2000-01-01",
        "2024-03-09", "2023-12-31", "2024-01-01", "2025-07-04",
    ]),
}
# fmt: on

# By the warehouses that have them. A word in braces stands for its spelling there.
EXPRESSIONS = {
    "duckdb postgres spark": r"""
        i = j; i <> 2; x < y; x >= 2.5; m > 2.499; i < 2.5; m = n; m < x; j > x; r = 0.1; r > i; r = x
        r < m; s{collate} < p; s = 'a'; s{collate} >= 'é'; b = c; b < c; t > u; d = t; d < '2024-03-10'
        t >= '2024-03-10'
        t = '2024-03-10 12:00:00'; t < '2024-03-10T12:00:01Z'; i = '7'; x > '2.5'; b = 'true'; x = null
        null; b and c; b or c; not b; not (b and c) or i > 1; b and c and i > 0; b is true; b is not false
        (i > 1) = b; i is null; s is not null; not i is null; i is distinct from j; x is not distinct from y
        i in (1, 7); i not in (1, 7); i in (1, null); i not in (1, null); i in (j, 2); i in (1.0, 2.5)
        x in (0, 0.1); s in ('a', 'B'); m in (2.5, 3); r in (0.1, 0.7); r in (0.1)
        d in ('2024-03-10', '2024-01-01'); -x in (0, 2.5); i between 1 and 7; x not between y and 3
        t between '2024-01-01' and '2024-03-10'; r between 0.1 and 0.7; s like 'a%'; s not like '%b'
        s like '_'; s like '%a%b%'; s like 'a_b'; s like p; s like '___'; s like ''
        s like 'a!%%' escape '!'; s not like '%!_c' escape '!'; s ilike 'HELLO%'; s not ilike 'é%'
        s like 'a\%%'; s like '.%'; 'a\nb' = s; case when i > 1 then 'big' when i < 0 then 'negative' end
        case when b then i else x end; case when b then 1 else 0.5 end
        case i when 1 then m when 7 then 2 else n end; case when j <> 0 then i % j else -1 end
        case when b then d else t end; case when b then r else i end
        coalesce(i, j, 0); coalesce(x, 0); coalesce(m, 0)
        coalesce(m, n); coalesce(null, s); coalesce(b, false); coalesce(r, 0.1); nullif(i, 0); nullif(s, '')
        nullif(x, y); nullif(i, 2.0) / 2; nullif(i, x) / 2; nullif(r, 0.1); nullif(d, t); greatest(i, j)
        least(x, y, 1); greatest(m, i); least(s{collate}, p); greatest(t, u); greatest(i, null)
        greatest(x - y, 0)
        least(x - y, 0); i + j; i + 1; i - k; k * k; k * 200; j * 2; -i; +i; i / j; i / 2; i % j; mod(i, 3)
        x + y; x - y; x * i; x / y; x / nullif(y, 0); x * 1e300; x - y > 0; x - y = x - y
        coalesce(x - y, 1); (x - y) is null; x / y > 1; x - y in (0, 1); r + r; r * 0.1; r / 3; r * r / r
        r + x; r * i; m + n; m - 1; m * i; m * n; m * 1.1; m / n; m / 3; i / 3.0; n / i; m % n; m % 2; -m
        m * x; 0.1 + 0.2 = 0.3; n * n * n; i * 0.1 = 0.3; 1e2 + i; 2 + 3 * i - j; 1 - -1; 10000000000 * k
        1.0 * i / nullif(j, 0); abs(i); abs(x); abs(m); sign(i); sign(x); sign(m); sign(x - y); floor(x)
        ceil(x); floor(m); ceiling(m); floor(i) / 2; floor(r); ceil(x - y); round(x); round(m); round(m, 1)
        round(n, 3); round(m, 5); round(m, -1); round(i); round(i, -1); round(r)
        round(cast(y as decimal(18,6)), 1); ln(x); ln(i); ln(m); log(x); log10(i); log(2, i); log(k, 8)
        exp(y); exp(k); exp(x); sqrt(x); sqrt(i); sqrt(m); round(sqrt(m * m)); power(x, 2); pow(k, 0.5)
        power(x, y); power(k, -1); power(m, 2); floor(log10(1000 * k)); cast(x as int); cast(m as int)
        cast(j as int); cast(i as smallint); cast(b as int); cast(i as boolean); x::bigint; cast(r as int)
        cast(i as {double}) / 2; cast(m as {double}); cast(x as real); cast(m as real); cast(r as {double})
        cast(x as decimal(10,2)); cast(n as decimal(8,1)); cast(i as decimal(5,2)); cast(r as decimal(12,3))
        cast(m as decimal); cast(y as numeric); cast(x - y as int); cast(i as float); cast(i as {text})
        cast(m as {text}); cast(b as {text}); cast(t as {text}); cast(d as {text}); cast(null as int)
        cast(v as int); cast(v as {double}); cast(v as decimal(6,1)); cast(v as boolean); cast(w as date)
        cast(w as timestamp); cast(w as {timestamp}); cast(t as date); date(t); cast(d as {timestamp})
        t > timestamp '2024-03-10 00:00:00'; d = date '2024-03-10'; lower(s); upper(s); length(s)
        char_length(s); trim(s); ltrim(s); rtrim(s); trim(both 'a' from s); trim(leading 'a ' from s)
        trim(s, 'a'); ltrim(s, 'aH'); substring(s, 2); substring(s, 2, 3); substr(s, k); substr(s, k, 2)
        substring(s, 2, k); substring(s, -2, k); substring(s from 2 for 2); substring(s from k)
        substring(s, k, k); left(s, k); right(s, k); replace(s, p, '-'); split_part(s, ',', 2)
        split_part(s, p, k); position('b' in s); position(p in s); s || p; s || '-' || i; concat(s, p)
        concat(s, i, m); concat_ws('-', s, p, i); concat_ws(p, s, 'x'); extract(year from t)
        extract(quarter from t); extract(month from d); extract(week from t); extract(day from t)
        extract(hour from t) / 5; extract(minute from t); extract(second from t); extract(dow from t)
        extract(doy from t); date_part('hour', t); date_part('second', t); date_part('dow', d)
        extract(hour from t) between 9 and 17; extract(dow from t) in (0, 6); date_trunc('hour', t)
        date_trunc('day', t); date_trunc('week', t); date_trunc('month', d); date_trunc('quarter', t)
        date_trunc('year', t); date_trunc('second', t); t + interval '1 day'; t - interval '90 minutes'
        t - interval '2' hour; t + interval '1 day 2 hours'; t + k * interval '1 hour'
        t - u; t - u > interval '1 hour'
        t - u <= -interval '1 day'; t > u + interval '1 week'; d + 1; d - k
    """,
    "duckdb": r"""
        b = 1; i and b; i // j; x // y; k ** 2; cast(x as text); ends_with(s, 'b'); isodow(d)
        epoch(t) - epoch(u); date_diff('second', u, t); date_diff('hour', t, u); datediff('day', u, t)
        date_diff('week', u, t); date_diff('month', d, t); date_diff('quarter', u, t)
        date_diff('year', u, t); try_cast(v as boolean); i::utinyint + k; x / -0e0; epoch(t - u)
    """,
    "spark": r"""
        i <=> j; i div j; m div n; startswith(s, 'a'); endswith(s, p); extract(dayofweek_iso from t)
        datediff(t, u); timestampdiff(hour, u, t); datediff(day, u, t); timestampdiff(second, t, u)
        to_date(t); s like 'a\\\\b'; 'it\'s' || s; s = "a"; `i` + 1L; 'a\%\\d\_\t'; floor(x - y)
        rtrim('c', s); try_cast(w as date); try_cast(w as timestamp)
    """,
    "duckdb postgres": r"""
        case when b then t else '2024-01-01' end
        s like 'a\\b'; s = 'it''s'; 'it''s' || s; -k ^ 2; 2 * k ^ 2; trunc(x); trunc(m); trunc(i)
        strpos(s, 'b'); starts_with(s, 'a'); starts_with(s, p); extract(isodow from t)
        extract(epoch from t); extract(epoch from t - u) / 60; date_part('epoch', d); t + '1 day'::interval
        d + interval '1 hour'; d - date '2024-01-01'; "i" + j
    """,
    "duckdb spark": r"""
        if(b, i, j); ifnull(s, 'none'); x % y; round(x, 2); round(x, -1); round(r, 1); isnan(x - y); log2(x)
        cast(x as boolean); try_cast(v as int); try_cast(v as double) > 5; try_cast(x as int)
        instr(s, p); contains(s, 'b'); contains(s, p)
        hour(t); second(t); year(d); dayofweek(t); weekday(t); dayofyear(t); weekofyear(t); dayofmonth(t)
        t + interval 2 hours
    """,
}

BY_DUCKDB = r"""
    regexp_matches(s, '^[a-z]'); regexp_extract(s, '(\w)(\w)', 2); sin(y); strftime(t, '%H:%M %a'); pi()
    ('{{"a": ' || i || '}}') ->> 'a'; ('[' || k || ']') -> 0; t + interval '1 month'; s.lower()
    t at time zone 'Europe/Paris'; (t at time zone 'UTC') at time zone 'Asia/Tokyo'; age(t, u); day(t - u)
    try_cast(w as date); try_cast(w as timestamp); round(x, k); cast(r as text); i::hugeint << 70
    string_split(s, ','); [z + i for z in [1, k]]; list_filter([i, j], lambda z: z > k)
    {{'a': i, 'b': t - u}}
    map([coalesce(s, '')], [i]); m::decimal(12,4) + bit_count(i); cast(v as int) + sin(0); md5(s)::uuid
    date_trunc('decade', d); k::utinyint | 1; case when b then 1 / sin(0) - 1 / 0 end
"""

# SQL that Python refuses, words of the refusal, and the rewrite that they name.
_REWRITES = [
    ("i in (select 7)", "list the values", "i in (7)"),
    ("abs(s.i)", "without a table", "abs(i)"),
]
REWRITES = {
    "duckdb": _REWRITES[:1],
    "postgres": [
        *_REWRITES,
        ("cast(s as varchar(3))", "use left", "left(cast(s as text), 3)"),
        ("s ~ '^a'", "use like", "s like 'a%'"),
        ("i between symmetric j and k", "or x between b and a", "i between j and k or i between k and j"),
        ("s < p", 'collate "C"', 's collate "C" < p'),
        ("round(y, 2)", "as numeric", "round(cast(nullif(y, 'inf') as numeric), 2)"),
        ("r % 2", "as numeric", "cast(r as numeric) % cast(2 as numeric)"),
        ("extract(hour from t - u)", "extract.epoch", "extract(epoch from t - u)"),
        ("cast(r as text)", "to a decimal", "cast(cast(r as decimal(12,2)) as text)"),
        ("concat(s, b)", "to text first", "concat(s, cast(b as text))"),
        ("cast(i as char(12))", "cast to text", "cast(i as text)"),
    ],
    "spark": [
        *_REWRITES,
        ("s rlike '^a'", "use like", "s like 'a%'"),
        ("unix_timestamp(t)", "timestampdiff", "timestampdiff(second, timestamp_ntz '1970-01-01', t)"),
        ("extract(hour from t - u)", "timestampdiff", "timestampdiff(second, u, t)"),
        ("d + interval '1 day'", "timestamp_ntz", "cast(d as timestamp_ntz) + interval '1 day'"),
        ("coalesce(t, '2024-01-01')", "cast the text", "coalesce(t, cast('2024-01-01' as timestamp_ntz))"),
    ],
}

# Python refuses to cast these to some types that the warehouse does.
REFUSED_INPUTS = {"postgres": {inf, "nan", "0x1F"}}

# For each family of types: its leaves, then its forms, with a capital for an operand of each family.
GRAMMAR = {
    "N": (
        "i; j; k; x; y; r; m; n; 0; 1; 2; -3; 0.5; 2.50; 1e1",
        """
        N + N; N - N; N * N; N / N; N / nullif(N, 0); - N; abs(N); coalesce(N, N); nullif(N, N); floor(N)
        greatest(N, N); least(N, N); case when B then N else N end; case when B then N end; round(N)
        sign(N); length(S); cast(N as bigint); cast(N as {double}); cast(N as decimal(12,3))
        extract(hour from T); N % N
        """,
    ),
    "B": (
        "b; c; true",
        """
        N < N; N = N; N >= N; N <> N; S{collate} < S; S = S; T <= T; B and B; B or B; not B; N is null
        B is not true
        N in (N, N); N in (0, 1, 2.5); N between N and N; S like '%a%'; N is distinct from N; coalesce(B, B)
        """,
    ),
    "S": (
        "s; p; v; 'a'",
        """
        S || S; concat(S, S); trim(S); left(S, k); substring(S, k, 2); coalesce(S, S); nullif(S, S)
        replace(S, S, S); case when B then S else S end; greatest(S{collate}, S)
        """,
    ),
    "T": (
        "t; u",
        """
        T + interval '5 hours'; coalesce(T, T); least(T, T); case when B then T end
        """,
    ),
}
