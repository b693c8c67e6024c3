"""JAX: a whole epoch is one compiled scan. Run by compare.py."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax
from tasks import BATCH, BETAS, Array, Job, Operations, Tensor, loss

OPERATIONS = Operations(
    linear=lambda inputs, weights, bias: inputs @ weights + bias,
    gelu=partial(jax.nn.gelu, approximate=False),
    softplus=jax.nn.softplus,
    log=jnp.log,
    logsumexp=jax.nn.logsumexp,
    concat=jnp.concatenate,
)


def main() -> None:
    job, adam = Job.from_arguments(), optax.scale_by_adam(*BETAS)
    objective = partial(loss, OPERATIONS, job.task)
    data, noise, start = jax.device_put((job.training, job.noise, job.task.initial_parameters()))
    state = (start, adam.init(start))

    @jax.jit
    def scan(state: Any, data: Tensor, noise: Tensor, steps: Any) -> Any:
        def step(state: Any, inputs: Any) -> Any:
            (parameters, moments), (rows, place, rate) = state, inputs
            gradient = jax.grad(objective)(
                parameters, data[rows], jax.lax.dynamic_slice_in_dim(noise, place, BATCH)
            )
            moves, moments = adam.update(gradient, moments)
            return (jax.tree.map(lambda value, move: value - rate * move, parameters, moves), moments), None

        return jax.lax.scan(step, state, steps)[0]

    def epoch(batches: Any, places: Any, rates: Array) -> None:
        nonlocal state
        state = jax.block_until_ready(scan(state, data, noise, (batches, places, rates)))

    evaluate = jax.jit(objective)
    job.run(epoch, lambda rows: float(evaluate(state[0], rows, job.test_noise)))


if __name__ == "__main__":
    main()
