"""PyTorch, JAX and CuPy. A test skips if its library is not installed, or if it needs a GPU and has none."""
# ruff: noqa: ANN401  (These libraries are optional, so their types are not known.)

from typing import Any

import fuse_example.soil as soil
import numpy as np
import pytest
from fuse_example.calibrate_soil import LOAM
from fuse_example.conduction import conduct, conduct_adjoint
from plain_conduction import DT, make_inputs, plain_conduct


@pytest.fixture
def torch() -> Any:
    return pytest.importorskip("torch", reason="PyTorch is not installed")


def need_gpu(available: bool) -> None:
    if not available:
        pytest.skip("there is no GPU")
    if soil.gpu_count() == 0:
        pytest.skip("the package was built without WITH_CUDA")


@pytest.fixture(params=["cpu", "cuda"])
def tensors(torch: Any, request: Any) -> list[Any]:
    if request.param == "cuda":
        need_gpu(torch.cuda.is_available())
    return [torch.tensor(array, device=request.param) for array in make_inputs()]


@pytest.fixture
def Conduct(torch: Any) -> Any:
    from fuse_example.autograd import differentiable

    return differentiable(conduct, conduct_adjoint)


def test_torch_gets_a_tensor(torch: Any, tensors: list[Any]) -> None:
    found = conduct(*tensors, DT)
    assert torch.is_tensor(found) and found.device == tensors[0].device
    np.testing.assert_allclose(found.cpu(), plain_conduct(*make_inputs()), rtol=1e-14)


def test_torch_differentiates_two_steps(torch: Any, tensors: list[Any], Conduct: Any) -> None:
    def two_steps(T: Any, kappa: Any, heating: Any) -> Any:
        return Conduct.apply(Conduct.apply(T, kappa, heating, DT), kappa * kappa, heating, DT)

    assert issubclass(Conduct, torch.autograd.Function)
    assert torch.autograd.gradcheck(two_steps, [tensor.requires_grad_() for tensor in tensors])


def test_torch_sums_the_gradient_of_an_expanded_number(tensors: list[Any], Conduct: Any) -> None:
    T, kappa, _ = tensors
    heating = T.new_tensor(3.0).requires_grad_()
    Conduct.apply(T, kappa, heating.expand(len(T)), DT).sum().backward()
    # Only the top cell of each column gains, by dt / dz.
    assert heating.grad.item() == pytest.approx(DT * T.numel())


def test_torch_differentiates_by_inputs_that_overlap(torch: Any, tensors: list[Any], Conduct: Any) -> None:
    def from_one_tensor(kappa: Any) -> Any:
        return Conduct.apply(kappa[:, 1:], kappa, kappa[:, 0], DT)

    assert torch.autograd.gradcheck(from_one_tensor, [tensors[1].requires_grad_()])


def test_torch_cannot_lend_a_negated_view(torch: Any, tensors: list[Any]) -> None:
    T, kappa, heating = tensors
    with pytest.raises(ValueError, match="'T' is a negated view"):
        conduct(torch.complex(T, T).conj().imag, kappa, heating, DT)


def test_torch_never_loses_a_gradient_silently(torch: Any, tensors: list[Any], Conduct: Any) -> None:
    T, kappa, heating = tensors
    T.requires_grad_()
    with pytest.raises(ValueError, match="'T' cannot be shared"):
        conduct(T, kappa, heating, DT)
    with pytest.raises(TypeError, match="argument 4 requires a gradient"):
        Conduct.apply(T, kappa, heating, torch.tensor(DT, requires_grad=True))
    with pytest.raises(TypeError, match="argument 3 must be a tensor"):
        Conduct.apply(T, kappa, np.ones(len(T)), DT)
    with pytest.raises(TypeError, match="has 3 arrays, but got more tensors"):
        Conduct.apply(T, kappa, heating, torch.tensor([DT])).sum().backward()
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(Conduct.apply(T, kappa, heating, DT).sum(), T, create_graph=True)


def test_torch_notices_an_update_in_place(torch: Any, tensors: list[Any]) -> None:
    theta = tensors[0].new_full((2, soil.cells), 0.25)
    loss = (theta * torch.ones_like(theta, requires_grad=True)).sum()
    soil.step(theta, theta.new_zeros(2), theta.new_full((2,), 5e-7), LOAM, 3600)
    assert theta[0, -1] > 0.255
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_torch_orders_the_call_on_its_current_stream(torch: Any) -> None:
    need_gpu(torch.cuda.is_available())
    T, kappa, heating = (torch.tensor(array, device="cuda") for array in make_inputs())
    late = torch.zeros_like(T)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        conduct(T, kappa, heating, DT)
        # A kernel on any other stream would overtake the copy, and read zeros.
        torch.cuda._sleep(200_000_000)
        found = conduct(late.copy_(T), kappa, heating, DT).cpu()
    np.testing.assert_allclose(found, plain_conduct(*make_inputs()), rtol=1e-14)


def test_cupy_gets_its_own_array_on_a_stream() -> None:
    cupy = pytest.importorskip("cupy", reason="CuPy is not installed")
    need_gpu(cupy.cuda.is_available())
    with cupy.cuda.Stream(non_blocking=True):
        found = conduct(*map(cupy.asarray, make_inputs()), DT).get()
    np.testing.assert_allclose(found, plain_conduct(*make_inputs()), rtol=1e-14)


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_jax_gets_new_arrays_and_keeps_its_own_unchanged(platform: str) -> None:
    jax = pytest.importorskip("jax", reason="JAX is not installed")
    if platform == "gpu":
        need_gpu(jax.default_backend() == "gpu")
    jax.config.update("jax_enable_x64", True)
    device = jax.devices(platform)[0]
    found = conduct(*jax.device_put(make_inputs(), device), DT)
    assert isinstance(found, jax.Array) and found.device == device
    np.testing.assert_allclose(found, plain_conduct(*make_inputs()), rtol=1e-14)
    state = jax.device_put([np.full((2, soil.cells), 0.25), np.zeros(2), np.zeros(2)], device)
    with pytest.raises(ValueError, match="'theta' is changed in place, but this array is read-only"):
        soil.step(*state, LOAM, 600)
