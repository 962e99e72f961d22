"""A base kernel for one pure wave."""

import numpy as np

from boems_core import register_kernel


def cosine(distance, period):
    return np.cos(2 * np.pi * distance / period)


COS = register_kernel("COS", cosine, title="Cosine: one pure wave")
