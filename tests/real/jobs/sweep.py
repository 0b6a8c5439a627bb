"""A Hydra application, one of whose trials raises."""

import logging

import hydra
from hydra.core.config_store import ConfigStore

ConfigStore.instance().store("config", {"lr": 0.1, "batch": 32, "depth": 4})


@hydra.main(config_name="config", version_base=None)
def main(config):
    for step in range(1, 21):
        if (config.lr, config.batch, step) == (0.1, 64, 13):
            raise ValueError("the batch does not fit the buffer")
        logging.getLogger("train").info("step %d/20 loss %.4f", step, config.batch / (10 + step * config.lr * 50))


if __name__ == "__main__":
    main()
