"""A stand-in for a GPU: it computes on the CPU, but refuses what CUDA would refuse.

That is mixing devices, and NumPy on a GPU's tensor. It shows nothing of speed, memory or rounding.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA = torch.device("cuda")
MOVES = ("to", "cpu", "cuda", "as_tensor", "tensor", "new_tensor")
MAY_MIX = ("copy_", "__setitem__", "__set__", "_has_compatible_shallow_copy_type", "module_load")


def on_gpu(x):
    return (
        isinstance(x, torch.Tensor)
        and not x.is_sparse
        and getattr(x.untyped_storage(), "on_gpu", False)
    )


def is_device(x):
    return isinstance(x, torch.device) or (isinstance(x, str) and x in ("cpu", "cuda"))


class PretendGPU(TorchFunctionMode):
    used = False

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, given = func.__name__, (args, kwargs or {})
        if name in ("_parse_to", "device", "untyped_storage", "_set_grad_enabled"):
            return func(*args, **given[1])
        leaves = tree_leaves(given)
        tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
        gpu = any(map(on_gpu, tensors))
        if name == "__get__" and func.__self__.__name__ == "device" and gpu:
            return CUDA
        if gpu and name in ("numpy", "__array__") and not given[1].get("force"):
            raise TypeError("can't convert a cuda tensor to numpy")
        if gpu and name == "__getitem__":
            if not on_gpu(args[0]):
                raise RuntimeError("cuda indices into a cpu tensor")
        elif gpu and name not in MOVES + MAY_MIX and any(x.ndim and not on_gpu(x) for x in tensors):
            raise RuntimeError(f"{name} got tensors on two devices")

        devices = [str(x) for x in leaves if is_device(x)] + [name] * (name in ("cpu", "cuda"))
        args, kwargs = tree_map(lambda x: torch.device("cpu") if is_device(x) else x, given)
        result = func(*args, **kwargs)
        if devices:
            if name in MOVES and on_gpu(result) != (gpu := devices[0] != "cpu"):
                result = result.clone()
            gpu = devices[0] != "cpu"
        elif name == "copy_":
            gpu = on_gpu(args[0])
        for x in tree_leaves(result):
            if gpu and isinstance(x, torch.Tensor):
                x.untyped_storage().on_gpu = self.used = True
        return result
