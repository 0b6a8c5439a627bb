"""Fits a linear model with Lightning, writing its bar and metrics.csv."""

import json
import sys

import lightning
import torch
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger

losses = []


class Model(lightning.LightningModule):
    def __init__(self, lr=0.05):
        super().__init__()
        self.save_hyperparameters()
        self.net = torch.nn.Linear(8, 1)

    def loss(self, inputs):
        return torch.nn.functional.mse_loss(self.net(inputs), inputs.sum(1, keepdim=True))

    def training_step(self, batch):
        loss = self.loss(batch)
        losses.append(loss.item())
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch):
        self.log("val_loss", self.loss(batch), prog_bar=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), self.hparams.lr)


torch.manual_seed(0)
loaders = [torch.utils.data.DataLoader(torch.randn(size, 8), batch_size=8) for size in (80, 24)]
trainer = lightning.Trainer(max_epochs=3, logger=CSVLogger("."), log_every_n_steps=1, callbacks=[TQDMProgressBar()])
trainer.fit(Model(), *loaders)
with open(sys.argv[1], "w") as truth:
    json.dump(losses, truth)
