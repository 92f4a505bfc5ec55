"""Kernels from formulas, and what can be derived and proved about them."""

from discrepant_symbolic import (
    BUILT_IN,
    Derivation,
    Kernel,
    KernelError,
    Moments,
    Verification,
    as_kernel,
    derive,
    r_code,
    terms_at,
    verify,
)

__all__ = [
    "BUILT_IN",
    "Derivation",
    "Kernel",
    "KernelError",
    "Moments",
    "Verification",
    "as_kernel",
    "derive",
    "r_code",
    "terms_at",
    "verify",
]
