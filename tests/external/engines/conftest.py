"""Lets the engines be imported without a GPU."""

import sys
from unittest.mock import MagicMock

import torch

# mistral-inference imports its attention kernels, which the mock model never reaches.
for name in ("xformers", "xformers.ops", "xformers.ops.fmha", "xformers.ops.fmha.attn_bias"):
    sys.modules[name] = MagicMock()

torch.set_num_threads(1)  # the tensors are tiny
