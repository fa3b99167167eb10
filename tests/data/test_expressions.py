import numpy as np
import pandas as pd
import pytest

from sociallearn import InputError
from sociallearn.data.expressions import evaluate

NAN = np.nan
TABLE = pd.DataFrame(
    {"x": [1, 4, NAN], "age.c": [1, 2, 3], "my col": 2, "class": ["a", "b & c", None]}
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x ^ 2", [3, 33, NAN]),
        ("-sqrt(x) / `my col` + 1e-1", [-0.4, -0.9, NAN]),
        ("log(x)", [0, np.log(4), NAN]),
        ("scale(age.c)", [-1, 0, 1]),
        ("1 < age.c <= 2", [0, 1, 0]),
        ("x > 1 | age.c == 3", [0, 1, 1]),
        ("x > 0 & age.c < 3", [1, 1, 0]),
        ("!x == 1", [0, 1, NAN]),
        ("class != 'b & c'", [1, 0, NAN]),
        ("class in ['a'] or missing(class)", [1, 0, 1]),
        ("age.c not in (1, 3)", [0, 1, 0]),
        ("where(missing(x), 0, min(x, 2))", [1, 2, 0]),
        ("9 ** 9 ** 9 ** 9", [np.inf] * 3),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(evaluate(text, TABLE), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("print(x)", "unknown function 'print'"),
        ("x.sum()", "unknown function 'x.sum'"),
        ("(x).real", "only arithmetic"),
        ("x[0]", "only arithmetic"),
        ("[x for x in x]", "Cannot read"),
        ("x = 1", "Compare with =="),
        ("age + 1", "Did you mean 'age.c'"),
        ("class == 'A'", "Did you mean 'a'"),
        ("class + 1", "'class' holds labels"),
        ("log(x, 2)", "takes 1 argument"),
        ("-" * 1900 + "x", "nested too deeply|Cannot read"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, TABLE)
