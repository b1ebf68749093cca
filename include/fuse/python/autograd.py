"""Lets PyTorch differentiate through a scheme of fuse's. A package installs this file beside its module."""
# ruff: noqa: ANN401  (PyTorch gives no types to a Function's context and results.)

from collections.abc import Callable, Iterator
from typing import Any

import torch


def differentiable(scheme: Callable[..., Any], adjoint: Callable[..., Any]) -> Any:
    """Returns a subclass of torch.autograd.Function, whose `apply` takes the scheme's arguments by position.

    `adjoint` takes those arguments and then the sensitivity of each result, and returns the sensitivity of
    each array among the arguments. fuse::python::define_with_adjoint makes such a pair.
    """
    name = scheme.__name__

    def forward(context: Any, *arguments: object) -> Any:
        for position, argument in enumerate(arguments):
            has_dimensions = hasattr(argument, "__dlpack__") and getattr(argument, "ndim", None) != 0
            if has_dimensions and not _is_array(argument):
                raise TypeError(f"{name}(): argument {position + 1} must be a tensor, like all its arrays")
            if context.needs_input_grad[position] and not _is_array(argument):
                raise TypeError(
                    f"{name}(): argument {position + 1} requires a gradient, but only arrays have one; "
                    "declare it as an input on the surface, and expand it over the columns"
                )
        # Only tensors that are saved in this way are checked for changes before the backward pass.
        context.save_for_backward(*(each if torch.is_tensor(each) else None for each in arguments))
        context.others = [None if torch.is_tensor(each) else each for each in arguments]
        return scheme(*map(_detached, arguments))

    def backward(context: Any, *sensitivities: object) -> tuple[object, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError(f"{name}() has no second derivative, so create_graph must be False")
        saved = zip(context.saved_tensors, context.others, strict=True)
        arguments = [other if tensor is None else tensor for tensor, other in saved]
        found = adjoint(*_apart(arguments), *map(_detached, sensitivities))
        found = found if isinstance(found, tuple) else (found,)
        if len(found) != sum(map(_is_array, arguments)):
            raise TypeError(
                f"{name}() has {len(found)} arrays, but got more tensors with a dimension; "
                "pass each of its other arguments as a number or a list"
            )
        gradients = iter(found)
        return tuple(next(gradients) if _is_array(each) else None for each in arguments)

    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type(name, (torch.autograd.Function,), members)


def _is_array(argument: object) -> bool:
    return isinstance(argument, torch.Tensor) and argument.ndim > 0


def _detached(argument: object) -> object:
    """PyTorch does not lend a tensor that requires a gradient. A detached one shares its memory."""
    return argument.detach() if isinstance(argument, torch.Tensor) else argument


def _apart(arguments: list[Any]) -> Iterator[object]:
    """An adjoint refuses inputs that overlap, so this copies each tensor whose storage has come before."""
    storages = set()
    for argument in arguments:
        if not _is_array(argument):
            yield _detached(argument)
            continue
        storage = argument.untyped_storage().data_ptr()
        yield argument.detach().clone() if storage in storages else argument.detach()
        storages.add(storage)
