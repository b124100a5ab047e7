"""Packs the two binaries as wheels, each tagged with the oldest system that it runs on.

Usage: wheels.py VERSION BINARIES OUT, in the repository's root.
"""

import base64
import hashlib
import platform
import re
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version


@dataclass
class Package:
    name: str
    summary: str
    extras: dict[str, str] = field(default_factory=dict)


PACKAGES = [
    Package(
        "countersign",
        "The command line of Countersign, a catalog of data contracts",
        {"duckdb": "duckdb>=1.5,<2", "snowflake": "adbc-driver-snowflake>=1.11,<2"},
    ),
    Package("countersign-server", "The server of Countersign, a catalog of data contracts"),
]


def metadata(package: Package, version: Version) -> str:
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {package.name}",
        f"Version: {version}",
        f"Summary: {package.summary}",
        "License-Expression: Apache-2.0",
        "License-File: LICENSE",
        "Requires-Python: >=3.9",
    ]
    extras = {name: [requirement] for name, requirement in package.extras.items()}
    if extras:
        extras["all"] = list(package.extras.values())
    for name, requirements in extras.items():
        lines.append(f"Provides-Extra: {name}")
        lines += [f'Requires-Dist: {own}; extra == "{name}"' for own in requirements]
    return "\n".join(lines) + "\n"


def pack(package: Package, version: Version, binary: Path, tag: str, out: Path, level: int) -> Path:
    module = package.name.replace("-", "_")
    stem = f"{module}-{version}"
    script, info = f"{stem}.data/scripts/{binary.name}", f"{stem}.dist-info"
    files = {
        f"{module}/__init__.py": b"",
        f"{module}/__main__.py": Path(__file__).with_name("launcher.py").read_bytes(),
        script: binary.read_bytes(),
        f"{info}/licenses/LICENSE": Path("LICENSE").read_bytes(),
        f"{info}/METADATA": metadata(package, version).encode(),
        f"{info}/WHEEL": (
            f"Wheel-Version: 1.0\nGenerator: countersign\nRoot-Is-Purelib: false\n"
            f"Tag: py3-none-{tag}\n"
        ).encode(),
    }
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        record += f"{name},sha256={digest.decode()},{len(content)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = out / f"{stem}-py3-none-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the mode counts
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED, level)
    return path


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linux_tag(package: Package, version: Version, binary: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        trial = pack(package, version, binary, f"linux_{platform.machine()}", Path(folder), 0)
        report = output(sys.executable, "-m", "auditwheel", "show", trial)
    verdict = r'consistent with the following platform tag: "((?:many|musl)linux_\w+)"'
    if not (found := re.search(verdict, " ".join(report.split()))):
        sys.exit(f"error: {binary} needs more than a wheel may expect of Linux:\n{report}")
    return found[1]


def macos_tag(binary: Path) -> str:
    for line in output("otool", "-L", binary).splitlines()[1:]:
        if not line.strip().startswith(("/usr/lib/", "/System/")):
            sys.exit(f"error: {binary} needs a library that macOS lacks: {line.strip()}")
    oldest = r"(?:minos|LC_VERSION_MIN_MACOSX\s+cmdsize \d+\s+version) (\d+)\.(\d+)"
    if not (found := re.search(oldest, output("otool", "-l", binary))):
        sys.exit(f"error: {binary} does not say which macOS it needs")
    major, minor = int(found[1]), int(found[2])
    # From 11 on, installers know only whole versions.
    if major >= 11 and minor > 0:
        major, minor = major + 1, 0
    return f"macosx_{major}_{minor}_{output('lipo', '-archs', binary).strip()}"


def main() -> None:
    version, binaries, out = Version(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
    for package in PACKAGES:
        binary = binaries / package.name
        if platform.system() == "Windows":
            binary, tag = binary.with_suffix(".exe"), f"win_{platform.machine().lower()}"
        elif platform.system() == "Darwin":
            tag = macos_tag(binary)
        else:
            tag = linux_tag(package, version, binary)
        pack(package, version, binary, tag, out, 6)


if __name__ == "__main__":
    main()
