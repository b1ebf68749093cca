"""The values that a scheme and its adjoint give for NumPy's arrays, in any layout."""

import tracemalloc
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fuse_example.conduction import conduct, conduct_adjoint
from plain_conduction import DT, Array, make_inputs, plain_conduct


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "packed": lambda array: array,
    "read-only": read_only,
    "with an empty mask": np.ma.masked_invalid,
    "transposed": np.asfortranarray,
    "with gaps": lambda array: np.stack([array, -array], axis=-1)[..., 0],
    "levels reversed": lambda array: array[:, ::-1] if array.ndim == 2 else array,
    "broadcast": lambda array: np.broadcast_to(array[:1], array.shape),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (37, 9)])
def test_matches_plain_numpy(dtype: type[np.floating], layout: str, shape: tuple[int, int]) -> None:
    inputs = [LAYOUTS[layout](array.astype(dtype)) for array in make_inputs(*shape)]
    found = conduct(*inputs, DT)
    assert isinstance(found, np.ndarray) and found.dtype == dtype and found.flags.writeable
    np.testing.assert_allclose(found, plain_conduct(*inputs), rtol=20 * float(np.finfo(dtype).eps))


def test_takes_keywords_and_describes_them() -> None:
    T, kappa, heating = make_inputs()
    found = conduct(dt=DT, heating=heating, kappa=kappa, T=T)
    np.testing.assert_allclose(found, plain_conduct(T, kappa, heating), rtol=1e-14)
    assert "kappa: (columns, cells + 1), read" in conduct.__doc__


def test_takes_no_columns() -> None:
    assert conduct(*make_inputs(0, 4), DT).shape == (0, 4)


def test_allocates_only_the_result_and_keeps_no_array() -> None:
    T, kappa, heating = (np.asfortranarray(array) for array in make_inputs(500, 20))
    tracemalloc.start()
    found = conduct(T, kappa, heating, DT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.nbytes <= peak < 1.5 * found.nbytes
    references = [weakref.ref(T), weakref.ref(found)]
    del T, found
    assert [reference() for reference in references] == [None, None]


def test_threads_share_more_grids_than_are_kept() -> None:
    cases = [make_inputs(1 + index % 40, 4) for index in range(120)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda inputs: conduct(*inputs, DT), cases))
    for inputs, result in zip(cases, found, strict=True):
        np.testing.assert_allclose(result, plain_conduct(*inputs), rtol=1e-14)


class OldProducer:
    """An array of an unknown library, from before version 1 of DLPack."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __dlpack__(self, stream: None = None) -> object:
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self) -> object:
        return self.array.__dlpack_device__()


def test_an_unknown_library_gets_a_result_with_the_protocol() -> None:
    inputs = make_inputs()
    found = conduct(*map(OldProducer, inputs), DT)
    np.testing.assert_allclose(np.from_dlpack(found), plain_conduct(*inputs), rtol=1e-14)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_the_adjoint_matches_differences(dtype: type[np.floating], tolerance: float) -> None:
    inputs = make_inputs()
    weights = np.random.default_rng(2).normal(size=inputs[0].shape)
    found = conduct_adjoint(*(array.astype(dtype) for array in inputs), DT, weights.astype(dtype))
    for array, sensitivity in zip(inputs, found, strict=True):
        expected = np.zeros_like(array)
        # The step is linear in each input, so a difference of any size is exact.
        for index in np.ndindex(array.shape):
            before = plain_conduct(*inputs)
            array[index] += 1
            expected[index] = np.sum(weights * (plain_conduct(*inputs) - before))
            array[index] -= 1
        np.testing.assert_allclose(sensitivity, expected, atol=tolerance * np.abs(expected).max())
