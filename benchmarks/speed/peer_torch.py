"""PyTorch: eager, with fused Adam. Run by compare.py."""

from typing import Any

import torch
from tasks import BATCH, BETAS, Array, Job, Operations, loss
from torch.nn import functional

OPERATIONS = Operations(
    linear=lambda inputs, weights, bias: functional.linear(inputs, weights.T, bias),
    gelu=functional.gelu,
    softplus=functional.softplus,
    log=torch.log,
    logsumexp=torch.logsumexp,
    concat=torch.cat,
)


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    job = Job.from_arguments()
    data, noise, test_noise = map(torch.from_numpy, (job.training, job.noise, job.test_noise))
    start = job.task.initial_parameters()
    parameters = {name: torch.tensor(value, requires_grad=True) for name, value in start.items()}
    adam = torch.optim.Adam(parameters.values(), betas=BETAS, fused=True)

    def epoch(batches: Any, places: Any, rates: Array) -> None:
        for rows, place, rate in zip(torch.from_numpy(batches), places.tolist(), rates.tolist(), strict=True):
            adam.param_groups[0]["lr"] = rate
            adam.zero_grad()
            loss(
                OPERATIONS, job.task, parameters, data.index_select(0, rows), noise[place : place + BATCH]
            ).backward()
            adam.step()

    def loss_of(rows: Array) -> float:
        with torch.no_grad():
            return float(loss(OPERATIONS, job.task, parameters, torch.from_numpy(rows), test_noise))

    job.run(epoch, loss_of)


if __name__ == "__main__":
    main()
