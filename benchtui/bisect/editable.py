"""Finds the checkout from which a package is installed in editable mode."""

import json
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from benchtui.errors import InputError

_PRINT_PATH = "import json, sys; print(json.dumps(sys.path))"


def editable_project(package: str) -> Path:
    """Look in the Python on PATH, which will run the tests, and then in benchtui's own."""
    installed = list(metadata.distributions(name=package, path=[*_path_of_default_python(), *sys.path]))
    for distribution in installed:
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            return Path(unquote(urlparse(origin["url"]).path))
        folder = Path(str(distribution.locate_file(""))).resolve()
        for project in (folder, folder.parent):  # `setup.py develop` leaves its metadata in the source tree
            if (project / "setup.py").is_file() and folder.name != "site-packages":
                return project
    state = "is not installed in editable mode" if installed else "is not installed"
    raise InputError(f"the package {package} {state}; give its checkout with --repo")


def import_folder(project: Path) -> Path:
    return project / "src" if any((project / "src").glob("*/__init__.py")) else project


def _path_of_default_python() -> list[str]:
    python = shutil.which("python") or shutil.which("python3")
    try:
        printed = subprocess.run([python or sys.executable, "-c", _PRINT_PATH], capture_output=True, text=True).stdout
        return [str(folder) for folder in json.loads(printed.splitlines()[-1])]
    except (OSError, ValueError, IndexError):
        return []
