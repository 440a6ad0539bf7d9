"""weft.fit on modules that are written in Python."""

import numpy as np
import pytest
import weft
from weft import nn, optim
from weft.nn import functional as F

INPUTS = np.random.default_rng(0).standard_normal((96, 2)).astype(np.float32)
LABELS = (INPUTS[:, 0] * INPUTS[:, 1] > 0).astype(np.int64)


class Classifier(nn.Module):
    def __init__(self):
        self.hidden, self.head = nn.Linear(2, 16), nn.Linear(16, 2)
        self.modes = set()

    def forward(self, x):
        self.modes.add(self.training)
        return self.head(weft.tanh(self.hidden(x)))


def start(device):
    weft.random.seed(1)
    model = Classifier().to(device)
    return model, optim.Adam(model, 0.05)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_follows_a_plain_loop(device):
    model, optimizer = start("cpu")
    losses = []
    for _ in range(12):
        for x, y in zip(np.split(INPUTS[:64], 2), np.split(LABELS[:64], 2), strict=True):
            x, y = weft.tensor(x), weft.tensor(y)
            optimizer.minimize(lambda x=x, y=y: F.cross_entropy(model(x), y))
            losses.append(optimizer.report().loss)

    model, optimizer = start(device)
    options = {"epochs": 12, "shuffle": False, "validation": (INPUTS[64:], LABELS[64:])}
    history = weft.fit(
        model.eval(), optimizer, F.cross_entropy, INPUTS[:64], LABELS[:64], **options
    )
    expected = np.reshape(losses, (12, 2)).mean(1)
    np.testing.assert_allclose([epoch.loss for epoch in history], expected, rtol=1e-3)
    assert history[-1].loss < history[0].loss and history[-1].val_accuracy > 0.5
    assert model.modes == {True, False} and not model.training


def test_stops_when_asked_and_passes_errors_on():
    model, optimizer = start("cpu")
    arguments = (model, optimizer, F.cross_entropy, INPUTS, LABELS)
    assert len(weft.fit(*arguments, epochs=9, on_epoch=lambda epoch: epoch.number < 2)) == 2
    with pytest.raises(ZeroDivisionError):
        weft.fit(model, optimizer, lambda outputs, targets: 1 / 0, INPUTS, LABELS)
    with pytest.raises(weft.errors.ShapeError):
        weft.fit(*arguments[:-1], LABELS[:5])
