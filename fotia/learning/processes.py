"""Training on several devices. Lightning runs the whole command again in a helper process for each further one."""

import os


def is_helper_process() -> bool:
    """A helper passes by the models that are finished, joins in training one, and then ends."""
    return any(int(os.environ.get(name, 0)) > 0 for name in ("RANK", "LOCAL_RANK"))
