"""Kernels from formulas, and what can be derived and proved about them."""

from discrepant_symbolic import BUILT_IN, Kernel, KernelError, as_kernel

__all__ = ["BUILT_IN", "Kernel", "KernelError", "as_kernel"]
