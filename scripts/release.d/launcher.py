"""Runs the binary that this package installed, for `python -m`."""

import os
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path


def find_binary() -> Path:
    package = Path(__file__).parent
    name = package.name.replace("_", "-") + (".exe" if sys.platform == "win32" else "")
    recorded = [Path(str(own.locate())) for own in files(package.name) or [] if own.name == name]
    # `pip install --target` moves the scripts after it has recorded them.
    for path in [package.parent / "bin" / name, *recorded]:
        if path.is_file():
            return path.resolve()
    sys.exit(f"error: {name} is missing from this environment; install its wheel again")


if __name__ == "__main__":
    command = [str(find_binary()), *sys.argv[1:]]
    if sys.platform != "win32":
        os.execv(command[0], command)
    try:
        sys.exit(subprocess.call(command))
    except KeyboardInterrupt:
        sys.exit(130)
