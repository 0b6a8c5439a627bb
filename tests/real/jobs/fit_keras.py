"""Fits a linear model with Keras, writing its bar and a CSVLogger file."""

import json
import sys

import keras
import numpy as np

keras.utils.set_random_seed(0)
inputs = np.random.default_rng(0).normal(size=(200, 8))
model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(0.02), "mse")
logger = keras.callbacks.CSVLogger("history.csv")
fitted = model.fit(inputs, inputs.sum(1), batch_size=16, epochs=5, validation_split=0.2, callbacks=[logger], verbose=1)
model.evaluate(inputs[:48], inputs[:48].sum(1), batch_size=16)
with open(sys.argv[1], "w") as truth:
    json.dump(fitted.history, truth)
