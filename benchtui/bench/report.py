"""A result as JSON."""

from benchtui.parsers.bench.model import Result
from benchtui.parsers.bench.workloads import workload


def result_json(result: Result) -> dict[str, object]:
    return {
        "test": result.test,
        "mean": result.mean,
        "std": result.std,
        "model": result.model,
        "quant": result.quant,
        "env": result.env,
        "fa": result.fa,
        "backend": result.backend,
        "ngl": result.ngl,
        "params_b": result.params_b,
        "size_gib": result.size_gib,
        "build": result.build,
        "settings": dict(result.settings),
        "depth": workload(result.test).depth,
        "build_number": result.build_number,
        "gpu": result.gpu,
        "cpu": result.cpu,
        "tags": list(result.tags),
        "description": result.description,
        "model_file": result.model_file,
        "producer": result.producer,
        "figures": dict(result.figures),
        "warning": result.warning,
        "file": result.place.file,
        "line": result.place.line,
    }
