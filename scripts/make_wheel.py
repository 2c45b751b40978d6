"""Wraps an executable in a wheel that holds no Python code, so that pip, pipx and uvx can fetch it."""

import argparse
import base64
import hashlib
import re
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TAGS = {
    "linux-x86_64": "manylinux_2_28_x86_64",
    "linux-aarch64": "manylinux_2_28_aarch64",
    "windows-x86_64": "win_amd64",
}


def project_field(pattern: str) -> str:
    found = re.search(pattern, (ROOT / "CMakeLists.txt").read_text())
    if not found:
        raise SystemExit(f"CMakeLists.txt has no {pattern}")
    return found[1]


def metadata(version: str, notices: list[str]) -> str:
    summary = project_field(r'DESCRIPTION "(.*)"')
    lines = ["Metadata-Version: 2.4", "Name: gpucheck-cli", f"Version: {version}"]
    lines += [f"Summary: {summary}", "License-Expression: Apache-2.0"]
    lines += [f"License-File: {name}" for name in notices]
    lines += ["Description-Content-Type: text/markdown", ""]
    return "\n".join([*lines, (ROOT / "README.md").read_text(encoding="utf-8")])


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform", choices=TAGS)
    parser.add_argument("program", type=Path)
    parser.add_argument("licenses", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    version = project_field(r"project\(gpucheck VERSION (\S+)")
    stem, tag = f"gpucheck_cli-{version}", f"py3-none-{TAGS[options.platform]}"
    info = f"{stem}.dist-info"
    notices = [ROOT / "LICENSE", ROOT / "NOTICE", *sorted(options.licenses.iterdir())]
    script = f"{stem}.data/scripts/{options.program.name}"
    wheel = f"Wheel-Version: 1.0\nGenerator: gpucheck\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files = {
        script: options.program.read_bytes(),
        **{f"{info}/licenses/{path.name}": path.read_bytes() for path in notices},
        f"{info}/METADATA": metadata(version, [path.name for path in notices]).encode(),
        f"{info}/WHEEL": wheel.encode(),
    }
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(options.folder / f"{stem}-{tag}.whl", "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
