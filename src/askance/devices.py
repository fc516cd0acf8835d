"""`--device`: checking its name, and telling when its memory has run out."""

from typing import TYPE_CHECKING

from askance.errors import AskanceError

if TYPE_CHECKING:
    import torch


def find_device(name: object) -> "torch.device":
    import torch

    try:
        device = torch.device(str(name).strip().lower())
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # each backend has its own way
        raise AskanceError(
            f"--device {name} cannot be used ({str(error).splitlines()[0][:200]}); give cpu, or a "
            "GPU such as cuda, cuda:1 or mps with a build of PyTorch that supports it."
        ) from error
    return device


def is_out_of_memory(error: BaseException) -> bool:
    """Tell whether an error means a lack of memory. Only CUDA has an exception for that."""
    signs = "out of memory", "can't allocate memory", "not enough memory", "_alloc_failed"
    said = isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in signs)
    return said or isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
