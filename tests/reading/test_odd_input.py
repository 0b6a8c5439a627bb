"""Input that once crashed a reader or made it slow."""

import pytest
from folder_of_logs import steps

from benchtui.parsers.reader import read_bytes


@pytest.mark.parametrize(
    "odd",
    [
        b"step 7 \x1b012 loss 1.5",  # an escape that ends within a run of digits
    ],
)
def test_the_rest_of_the_log_is_still_read(odd):
    loss = read_bytes(odd + b"\n" + steps(1, 20).encode()).training.series["loss"]
    assert loss.steps.tolist()[:20] == list(range(1, 21))
