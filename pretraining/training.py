"""The network in PyTorch, and its training. ``methods/pretrained/network.py`` runs it."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import logsigmoid

from tailcast.methods.pretrained.features import HIGH_LEVELS
from tailcast.methods.pretrained.network import (
    COMPONENTS,
    GUIDED,
    LOG_SCALES,
    Weights,
    guide_offsets,
)

STREAM, GATES, BLOCKS, OUTPUTS = 96, 96, 4, 16
_BATCH = 2_048
_RATE = 3e-3
_WARM_UP = 100  # steps
_DECAY = 0.1
_LEVELS_WEIGHT = 3.0
_RIDGE = 0.5  # added to the inputs' variances before they are whitened


class Network(nn.Module):
    """A residual perceptron with gated linear units, on whitened inputs."""

    def __init__(self, sample: np.ndarray) -> None:
        super().__init__()
        variances, axes = np.linalg.eigh(np.cov(sample.T))
        self.centre = torch.tensor(sample.mean(axis=0)).float()
        self.whitening = torch.tensor(axes / np.sqrt(variances + _RIDGE) @ axes.T).float()
        self.first = nn.Linear(sample.shape[1], STREAM)
        self.gates = nn.ModuleList(nn.Linear(STREAM, 2 * GATES) for _ in range(BLOCKS))
        self.outlets = nn.ModuleList(nn.Linear(GATES, STREAM) for _ in range(BLOCKS))
        self.last = nn.Linear(STREAM, OUTPUTS)
        self.last.weight.data *= 0.1
        self.last.bias.data[COMPONENTS : 2 * COMPONENTS] = torch.linspace(-0.5, 1.5, COMPONENTS)
        self.last.bias.data[2 * COMPONENTS :] = -1

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        weight, bias = self._first_layer()
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            stream = nn.functional.linear(inputs, weight, bias)
            for gate, outlet in zip(self.gates, self.outlets, strict=True):
                gates, values = gate(stream).chunk(2, dim=1)
                stream = stream + outlet(torch.sigmoid(gates) * values)
        return self.last(stream.float())

    def weights(self) -> Weights:
        """Return the layers as the package holds them."""

        def matrix(weight: torch.Tensor, bias: torch.Tensor) -> np.ndarray:
            return torch.vstack([weight.T, bias]).detach().numpy()

        return Weights(
            first=matrix(*self._first_layer()),
            gates=np.array([matrix(layer.weight, layer.bias) for layer in self.gates]),
            outlets=np.array([matrix(layer.weight, layer.bias) for layer in self.outlets]),
            last=matrix(self.last.weight, self.last.bias),
        )

    def _first_layer(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the first layer with the whitening folded in."""
        weight = self.first.weight @ self.whitening
        return weight, self.first.bias - weight @ self.centre


def log_loss(
    outputs: torch.Tensor, offsets: torch.Tensor, intervals: torch.Tensor, levels: torch.Tensor
) -> torch.Tensor:
    """Return the mean of -ln P(lower < outcome < upper), plus the log loss of crossing each level.

    Both scores are proper. The second spends the network's effort where users ask. For a logistic
    σ the interval's chance is σ(b) σ(-a) (1 - exp(a - b)), which never cancels.
    """
    logits, locations, log_scales = outputs.T.contiguous().split(COMPONENTS)[:3]
    log_weights = logits.log_softmax(dim=0)
    is_guided = (torch.arange(COMPONENTS) < GUIDED)[:, None]
    locations = locations + is_guided * offsets[:, 0]
    scales = (log_scales.clamp(*LOG_SCALES) + is_guided * offsets[:, 1]).exp()
    lower, upper = intervals.T
    inside = (
        logsigmoid((upper - locations) / scales)
        + logsigmoid((locations - lower) / scales)
        + torch.log(-torch.expm1((lower - upper) / scales))
    )
    levels = levels.T[:, None]
    sides = (lower > levels).float() - (upper < levels).float()  # 0 inside the interval
    beyond = logsigmoid(sides * (locations - levels) / scales)
    crossings = (log_weights + beyond).logsumexp(dim=1).sum(dim=0)
    return -((log_weights + inside).logsumexp(dim=0) + _LEVELS_WEIGHT * crossings).mean()


def train(inputs: np.ndarray, intervals: np.ndarray, epochs: float, seed: int) -> Network:
    """Train the hidden matrices by Muon (Jordan et al. 2024), and the rest by AdamW."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    x, y = torch.from_numpy(inputs), torch.from_numpy(intervals)
    offsets = torch.from_numpy(np.column_stack(guide_offsets(inputs)))
    network = Network(inputs[:: len(inputs) // 100_000 + 1].astype(float))
    layers = [network.first, *network.gates, *network.outlets]
    rest = [*(layer.bias for layer in layers), *network.last.parameters()]
    matrices = [layer.weight for layer in layers]
    optimisers = [
        torch.optim.Muon(matrices, _RATE, _DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, _RATE, weight_decay=_DECAY, fused=True),
    ]
    steps = int(epochs * len(x) / _BATCH)
    losses = []
    for step in range(steps):
        batch = torch.randint(len(x), (_BATCH,))
        rows = x[batch]
        levels = rows[:, HIGH_LEVELS] + 0.3 * torch.randn(_BATCH, len(HIGH_LEVELS))
        loss = log_loss(network(rows), offsets[batch], y[batch], levels)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
            optimiser.step()
        losses.append(loss.item())
        if len(losses) == steps // 5:
            print(f"step {step + 1:,} of {steps:,}: log loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
    return network.eval()
