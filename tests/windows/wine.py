"""A Wine prefix in which to run the programs of a Windows build."""

import os
import subprocess
from pathlib import Path
from subprocess import DEVNULL, PIPE

PATIENCE = 120


class Wine:
    def __init__(self, prefix):
        self.prefix = Path(prefix).resolve()
        self.drive = self.prefix / "drive_c"
        self.system32 = self.drive / "windows/system32"
        # Wine hands its variables on, so this machine's CUDA and Python must stay out of them.
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.prefix),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d",
        }

    def boot(self):
        """Wine's services keep the streams of the first program, so that one must have none."""
        self.prefix.mkdir(parents=True, exist_ok=True)
        self.quietly("wineserver", "-p", check=False)
        self.quietly("wineboot", "-i")
        self.quietly("wine", "winecfg", "-v", "win10")

    def shut_down(self):
        self.quietly("wineserver", "-k", check=False)
        self.quietly("wineserver", "-w")

    def quietly(self, *command, check=True):
        streams = {"stdin": DEVNULL, "stdout": DEVNULL, "stderr": DEVNULL}
        subprocess.run(command, env=self.environment, timeout=600, check=check, **streams)

    def name(self, path):
        """What Windows calls a path."""
        path = Path(path).absolute()
        if path.is_relative_to(self.drive):
            return "C:\\" + str(path.relative_to(self.drive)).replace("/", "\\")
        return "Z:" + str(path).replace("/", "\\")

    def start(self, *command, variables=None, **streams):
        return subprocess.Popen(
            ["wine", *map(str, command)],
            env=self.environment | (variables or {}),
            cwd=self.drive,
            encoding="utf-8",
            errors="replace",
            **({"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams),
        )

    def run(self, *command, variables=None, text=""):
        process = self.start(*command, variables=variables)
        try:
            out, err = process.communicate(text, timeout=PATIENCE)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, process.returncode, out, err)
