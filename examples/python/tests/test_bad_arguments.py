"""Each wrong argument raises an exception that names it, before anything is written."""

import re
from typing import Any

import fuse_example.conduction as conduction
import fuse_example.soil as soil
import numpy as np
import pytest
from fuse_example.calibrate_soil import LOAM
from plain_conduction import DT, make_inputs


class Elsewhere:
    """Claims to lie on a device with the given type of DLPack's, and lends nothing."""

    def __init__(self, device_type: int, ordinal: int = 0) -> None:
        self.device = (device_type, ordinal)

    def __dlpack__(self, **options: object) -> None:
        raise BufferError("it is not for lending")

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device


CPU, CUDA, METAL = 1, 2, 8


@pytest.mark.parametrize(
    ("name", "wrong", "exception", "cause"),
    [
        ("T", [[1.0]], TypeError, "must be an array that supports DLPack, not list"),
        ("T", None, TypeError, "must be an array that supports DLPack, not NoneType"),
        ("T", np.ones((3, 5), np.int32), TypeError, "must hold float32 or float64, not int32"),
        ("kappa", np.ones((3, 6), np.float32), TypeError, "holds float32, but 'T' holds float64"),
        ("dt", "short", TypeError, "must be float, and this str"),
        ("T", np.ones(5), ValueError, "has the shape (5,), but must be indexed by (column, level)"),
        ("T", np.ones((3, 0)), ValueError, "has the shape (3, 0), but a column has 1 to"),
        ("kappa", np.ones((3, 5)), ValueError, "has the shape (3, 5), but must have (3, 6) to match 'T'"),
        ("heating", np.ones(4), ValueError, "has the shape (4,), but must have (3,)"),
        ("heating", np.ones(3)[::-1], ValueError, "has its columns in reverse order"),
        ("heating", np.ones(25, np.uint8)[1:].view(float), ValueError, "cannot be used where it lies"),
        ("heating", np.ones(3, ">f8"), ValueError, "cannot be shared through DLPack"),
        ("heating", np.ma.masked_less([1.0, -9.0, 1.0], 0), ValueError, "has masked values"),
        ("kappa", Elsewhere(CUDA), ValueError, "is on GPU 0, but 'T' is on the CPU"),
        ("kappa", Elsewhere(METAL), ValueError, "is on a device of DLPack's type 8"),
        ("kappa", Elsewhere(CPU), ValueError, "cannot be shared through DLPack: it is not for lending"),
    ],
)
def test_a_wrong_input(name: str, wrong: object, exception: type[Exception], cause: str) -> None:
    arguments = dict(zip(["T", "kappa", "heating", "dt"], [*make_inputs(), DT], strict=True))
    with pytest.raises(exception, match=re.escape(f"conduct(): '{name}' {cause}")):
        conduction.conduct(**(arguments | {name: wrong}))


def test_a_gpu_that_the_module_cannot_use() -> None:
    with pytest.raises(ValueError, match="'T' is on GPU 99, but this module can use"):
        conduction.conduct(*[Elsewhere(CUDA, 99)] * 3, DT)


def soil_arguments() -> dict[str, Any]:
    theta = np.full((2, soil.cells), 0.25)
    return {"theta": theta, "drained": np.zeros(2), "rain": np.full(2, 1e-7), "hydraulics": LOAM, "dt": 600}


@pytest.mark.parametrize(
    ("name", "wrong", "exception", "cause"),
    [
        ("theta", np.ones((2, soil.cells), np.float32), TypeError, "must hold float64, not float32"),
        ("theta", np.ones((2, 7)), ValueError, f"has the shape (2, 7), but must have (2, {soil.cells})"),
        ("drained", np.frombuffer(bytes(16)), ValueError, "is changed in place, but this array is read-only"),
        ("drained", np.ndarray(2, buffer=np.zeros(1), strides=(0,)), ValueError, "this array is a broadcast"),
        ("hydraulics", (3.6, 1.56), TypeError, "Sequence[float], and this tuple cannot be converted"),
        ("hydraulics", (np.inf, 1.56, 1e-6), ValueError, "all finite"),
        ("hydraulics", (3.6, 1.0, 1e-6), ValueError, "must have alpha > 0, n > 1"),
    ],
)
def test_nothing_is_written(name: str, wrong: object, exception: type[Exception], cause: str) -> None:
    arguments = soil_arguments()
    with pytest.raises(exception, match=f"'{name}' .*{re.escape(cause)}"):
        soil.step(**(arguments | {name: wrong}))
    assert np.all(arguments["theta"] == 0.25) and np.all(arguments["drained"] == 0)


def test_an_updated_array_may_interleave_with_another_but_not_overlap_it() -> None:
    both = np.zeros((2, 2))
    with pytest.raises(ValueError, match="'drained' is changed in place, but .* overlap that of 'rain'"):
        soil.step(**(soil_arguments() | {"drained": both[:, 0], "rain": both[:, 0]}))
    soil.step(**(soil_arguments() | {"drained": both[:, 0], "rain": both[:, 1]}))
    assert np.all(both[:, 0] > 0) and np.all(both[:, 1] == 0)


def test_a_failure_in_a_kernel_names_its_column_and_is_raised_once() -> None:
    arguments = soil_arguments()
    arguments["theta"][1, 3] = np.nan
    with pytest.raises(soil.KernelError, match="in column 1") as caught:
        soil.step(**arguments)
    assert caught.value.column == 1
    assert isinstance(caught.value, soil.Error) and not isinstance(caught.value, conduction.Error)
    assert soil.step(**soil_arguments()) is None


def test_a_refusal_of_the_library_is_the_modules_error() -> None:
    with pytest.raises(soil.Error, match="the step must be finite") as caught:
        soil.step(**(soil_arguments() | {"dt": np.nan}))
    assert not isinstance(caught.value, soil.KernelError)
