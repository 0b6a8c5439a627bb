"""A home-made training loop, which can report to TensorBoard or W&B, diverge, or raise."""

import argparse
import json
import time

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=40)
parser.add_argument("--lr", type=float, default=0.02)
parser.add_argument("--lr-growth", type=float, default=1.0)
parser.add_argument("--raise-at", type=int)
parser.add_argument("--report-to", choices=("tensorboard", "wandb"))
parser.add_argument("--truth", help="a file for the exact losses")
args = parser.parse_args()


def make_batch(step):
    inputs = torch.randn(32, 15 if step == args.raise_at else 16)
    return inputs, inputs.sum(1, keepdim=True).sin() + inputs[:, :1] * 2


if args.report_to == "tensorboard":
    from torch.utils.tensorboard import SummaryWriter

    board = SummaryWriter("tb")
elif args.report_to == "wandb":
    import wandb

    wandb.init(name="brisk-sweep-7", config={"lr": args.lr, "model": {"width": 64}})

torch.manual_seed(0)
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(16, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
optimizer = torch.optim.SGD(model.parameters(), args.lr)
print(f"config: lr={args.lr}, batch_size=32, width=64, optimizer=sgd", flush=True)
losses = []
for step in range(1, args.steps + 1):
    started = time.perf_counter()
    inputs, targets = make_batch(step)
    loss = torch.nn.functional.mse_loss(model(inputs), targets)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    lr = optimizer.param_groups[0]["lr"] = args.lr * args.lr_growth**step
    losses.append(loss.item())
    speed = len(inputs) / (time.perf_counter() - started)
    print(f"step {step}/{args.steps} | loss {losses[-1]:.4f} | lr {lr:.2e} | {speed:.0f} samples/s", flush=True)
    if args.report_to == "tensorboard":
        board.add_scalar("Loss/train", losses[-1], step)
        board.add_histogram("weights", model[0].weight, step)
    elif args.report_to == "wandb":
        wandb.log({"train/loss": losses[-1], "probe": {"norm": model[0].weight.norm().item()}}, step=step)
    if args.truth:
        with open(args.truth, "w") as truth:
            json.dump(losses, truth)
if args.report_to == "tensorboard":
    board.close()
