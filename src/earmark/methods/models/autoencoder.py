"""The batch-normalised auto-encoder, trained with Lightning. The only module that needs torch."""

from __future__ import annotations

import logging
import tempfile
import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import nn

from earmark.progress import Progress

HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
)


class _Linear(nn.Linear):
    """On x86, through oneDNN: PyTorch's usual library multiplies at half that speed on AMD's."""

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if rows.is_cpu and HAS_ONEDNN:
            return super().forward(rows.to_mkldnn()).to_dense()
        return super().forward(rows)


def _stack(widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [_Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-2])


class AutoEncoder(pl.LightningModule):
    """`widths` runs from the input to the bottleneck; the decoder mirrors it."""

    def __init__(self, widths: Sequence[int], data: torch.Tensor, learning_rate: float) -> None:
        super().__init__()
        self.encoder, self.decoder = _stack(widths), _stack(widths[::-1])
        self.learning_rate = learning_rate
        self.register_buffer("data", data, persistent=False)

    def training_step(self, rows: torch.Tensor) -> torch.Tensor:
        batch = self.data[rows].float()
        return nn.functional.mse_loss(self.decoder(self.encoder(batch)), batch)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.learning_rate, fused=True)

    def encoder_layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """(weights, bias) of each encoder layer, with its batch normalisation folded in."""
        modules = list(self.encoder.cpu().eval())
        linears = [
            nn.utils.fuse_linear_bn_eval(*modules[i : i + 2]) for i in range(0, len(modules) - 1, 3)
        ]
        return [
            (layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy())
            for layer in [*linears, modules[-1]]
        ]


def has_gpu() -> bool:
    return torch.cuda.is_available() or torch.backends.mps.is_available()


def train(
    data: np.ndarray,
    hidden: Sequence[int],
    bottleneck: int,
    steps: int,
    batch_size: int,
    learning_rate: float,
    accelerator: str,
    threads: int,
    seed: int,
) -> AutoEncoder:
    """Train on standardised rows of `data` for a fixed number of steps."""
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    torch.set_num_threads(threads)
    rng = np.random.default_rng(seed)
    passes = -(-steps * batch_size // len(data))
    rows = np.concatenate([rng.permutation(len(data)) for _ in range(passes)])
    batches = torch.from_numpy(rows[: steps * batch_size].reshape(steps, batch_size))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        widths = [data.shape[1], *hidden, bottleneck]
        model = AutoEncoder(widths, torch.from_numpy(data), learning_rate)
    # An empty root folder and a plain environment keep Lightning from acting on SLURM's.
    with tempfile.TemporaryDirectory() as root, warnings.catch_warnings(action="ignore"):
        pl.Trainer(
            accelerator=accelerator,
            devices=1,
            max_epochs=1,
            barebones=True,
            default_root_dir=root,
            plugins=[LightningEnvironment()],
        ).fit(model, Progress("train", steps).over(batches))
    return model
