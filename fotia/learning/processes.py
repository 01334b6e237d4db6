"""Training on several devices. Lightning runs the whole command again in a helper process for each further one."""

import os


def is_helper_process() -> bool:
    """A helper passes by the models that are finished, joins in training one, and then ends."""
    # Lightning takes its rank from the first of these that is set.
    ranks = (os.environ.get(name) for name in ("RANK", "LOCAL_RANK", "SLURM_PROCID", "JSM_NAMESPACE_RANK"))
    return int(next(filter(None, ranks), 0)) > 0
