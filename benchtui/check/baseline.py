"""The figures of a run that a check compares, and the JSON file that stores them."""

from benchtui.runs.model import Run


def baseline_json(run: Run) -> dict[str, object]:
    def values(name: str) -> list[float]:
        return run.series[name].values.tolist() if name in run.series else []

    return {
        "lm loss": values("loss"),
        "throughput": values("tflops"),
        "memo info": [
            {"rank": memory.rank, "allocated memory": memory.allocated_mib, "max allocated memory": memory.peak_mib}
            for memory in run.training.memory
        ],
    }
