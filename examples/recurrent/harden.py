"""Harden an LSTM forecaster in two ways, and hold each against a control by a fresh search.

Usage: python examples/recurrent/harden.py DATA_FOLDER
The model reads a day of ETTh1's seven series, and forecasts the oil's temperature six hours on.
"""

import copy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

import askance

STEPS, AHEAD, RADIUS, TOLERANCE, ORIGINALS, SEEDS = 24, 6, 0.1, 0.25, 200, range(3)


class Forecaster(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.head = nn.LSTM(7, 32, batch_first=True), nn.Linear(32, 1)

    def forward(self, days: Tensor) -> Tensor:
        return self.head(self.lstm(days)[0][:, -1])


def windows(data: Path) -> tuple[Tensor, Tensor, Tensor]:
    """Return days in standard deviations, their targets, and a mark on every fourth fortnight."""
    table = pd.read_csv(data / "tables/ETTh1.csv.gz").drop(columns="date")
    values = torch.tensor(((table - table.mean()) / table.std()).to_numpy(), dtype=torch.float32)
    starts = torch.arange(len(values) - STEPS - AHEAD)
    starts = starts[starts % 336 < 336 - STEPS - AHEAD]  # so that no hour is on both sides
    days = values[starts[:, None] + torch.arange(STEPS)]
    return days, values[starts + STEPS - 1 + AHEAD, -1:], starts // 336 % 4 == 3


def worst_near(model: nn.Module, days: Tensor, targets: Tensor) -> Tensor:
    """Take three steps of PGD on the error."""
    moves = RADIUS * (2 * torch.rand_like(days) - 1)
    for _ in range(3):
        loss = (model(days + moves.requires_grad_()) - targets).square().sum()
        moves = (moves + RADIUS * torch.autograd.grad(loss, moves)[0].sign()).detach()
        moves = moves.clamp(-RADIUS, RADIUS)
    return days + moves


def trained(model: nn.Module, days: Tensor, targets: Tensor, adversarially: bool = False):
    model = copy.deepcopy(model).train()
    optimiser = torch.optim.Adam(model.parameters(), 5e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 600)
    for rows in torch.randint(len(days), (600, 128)):
        batch = worst_near(model, days[rows], targets[rows]) if adversarially else days[rows]
        optimiser.zero_grad()
        (model(batch) - targets[rows]).square().mean().backward()
        optimiser.step()
        schedule.step()
    return model.eval()


def trial(days: Tensor, targets: Tensor, held_out: Tensor, folder: str) -> dict[str, list[float]]:
    seen, known, unseen = days[~held_out], targets[~held_out], days[held_out]
    first = trained(Forecaster(), seen, known)
    rows, fresh = (torch.randperm(len(each))[:ORIGINALS] for each in (seen, unseen))
    options = {"kind": "series", "radius": RADIUS, "tolerance": TOLERANCE}
    run = askance.fuzz(seen[rows].numpy(), model=first, out=folder, overwrite=True, **options)
    # Each stored failure gets its original's target, and is seen twenty times as often as a day.
    failures = torch.tensor(run.inputs).repeat(20, 1, 1)
    theirs = known[rows[list(map(int, run.originals))]].repeat(20, 1)
    models = {
        "as it was": first,
        "control: more training": trained(first, seen, known),
        "on the stored failures": trained(
            first, torch.cat([seen, failures]), torch.cat([known, theirs])
        ),
        "adversarial training": trained(first, seen, known, adversarially=True),
    }
    figures = {}
    for name, model in models.items():
        summary = askance.replay(folder, model=model, afresh=unseen[fresh].numpy()).summary
        error = (model(unseen) - targets[held_out]).abs().mean().item()
        figures[name] = [summary["still_failing"], summary["afresh"]["broken"], error]
    return figures


def main(data: Path) -> None:
    trials, parts = [], windows(data)
    for seed in SEEDS:
        torch.manual_seed(seed)
        with tempfile.TemporaryDirectory() as folder:
            trials.append(trial(*parts, f"{folder}/run"))
    print(f"{'':24} still fail  fresh failures of {ORIGINALS}  mean error")
    for name in trials[0]:
        stored, fresh, error = np.mean([each[name] for each in trials], axis=0)
        each = ", ".join(str(trial[name][1]) for trial in trials)
        print(f"{name:24} {stored:10.1f} {fresh:7.1f} {f'({each})':15} {error:10.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
