"""The training loop on arrays that may not be written to, as joblib gives them to a worker."""

import numpy as np
import pytest
import torch
from torch import nn

from radarxai.training import Recipe, fit, predict


@pytest.fixture
def every_warning():
    """Otherwise torch gives each of its warnings only once in a process."""
    before = torch.is_warn_always_enabled()
    torch.set_warn_always(True)
    yield
    torch.set_warn_always(before)


@pytest.mark.filterwarnings("error:The given NumPy array is not writable")
def test_read_only_arrays_give_the_same_result_and_no_warning(every_warning):
    x = np.linspace(-1, 1, 8, dtype=np.float32)[:, None]
    y = np.arange(8) // 4

    def outputs():
        model, _ = fit(lambda: nn.Linear(1, 2), (x, y), (x, y), Recipe(2, 0.1))
        return predict(model, x)

    expected = outputs()
    x.flags.writeable = False
    y.flags.writeable = False
    np.testing.assert_array_equal(outputs(), expected)
