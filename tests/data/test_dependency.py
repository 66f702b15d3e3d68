import numpy as np
import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.data.outcomes import read_dependency
from biovnn_core.io.sources import Upload


def screen(first, second):
    return read_dependency(Upload("screen.csv", f",KRAS (3845),MYC (4609),TP53\nA,{first}\nB,{second}\n".encode()))[0]


@pytest.mark.parametrize(
    ("rows", "kind", "probabilities"),
    [
        (["0.25,,1", "0,0.5,0.75"], "probability", [[0.25, np.nan, 1], [0, 0.5, 0.75]]),
        (["0,,1", "0,1,1"], "call", [[0, np.nan, 1], [0, 1, 1]]),
        (["-0.5,,0.625", "-0.375,-2,0"], "effect", [[1, np.nan, 0], [0, 1, 0]]),
    ],
)
def test_kinds(rows, kind, probabilities):
    dependency = screen(*rows)
    assert dependency.kind == kind
    assert list(dependency.values) == ["KRAS", "MYC", "TP53"]
    np.testing.assert_array_equal(dependency.values, np.genfromtxt(rows, delimiter=","))
    np.testing.assert_array_equal(dependency.calls, np.floor(np.add(probabilities, 0.5)))
    assert ("-0.5" in dependency.label) == (kind == "effect")


@pytest.mark.parametrize(
    "rows", [["0,3.5,9", "1,0,7"], ["-0.8,0,3", "-0.5,0.2,1"], ["-2.4,0,2.3", "-1,0,1"], ["-0.1,0.5,1", "0,0,1"]]
)
def test_other_scales_are_refused(rows):
    with pytest.raises(InputError, match=r"screen\.csv does not look like dependency"):
        screen(*rows)
