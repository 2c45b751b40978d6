"""gpucheck.exe from outside, under Wine with fake NVIDIA DLLs. Usage: exe_test.py BUILD [TEST...]"""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import time
import unittest
import zipfile
from pathlib import Path

from wine import PATIENCE, Wine

BUILD = Path(sys.argv.pop(1)).resolve()
GPUCHECK = BUILD / "gpucheck.exe"
ACTOR = BUILD / "tests/windows/actor.exe"
FAKES = BUILD / "tests/windows/fakes"
WINE = Wine(BUILD / "wine")
CUDNN_PARTS = "graph ops cnn adv heuristic engines_precompiled engines_runtime_compiled".split()
LINUX_WORDS = re.compile(r"sudo|dmesg|LD_|libcuda|\.so\b|/dev/|/usr/|export |kernel log|Linux")
ENUM = r"HKLM\System\CurrentControlSet\Enum\PCI"
DISPLAY_CLASS = "{4d36e968-e325-11ce-bfc1-08002be10318}"


def setUpModule():
    WINE.boot()
    unittest.addModuleCleanup(WINE.shut_down)


def problems(report):
    found = report["findings"]
    return [f"{one['severity']}:{one['code']}" for one in found if one["severity"] != "info"]


def wait_for(path):
    deadline = time.monotonic() + PATIENCE
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < deadline, f"{path} was never written"
        time.sleep(0.05)


class Machine(unittest.TestCase):
    """One with a working driver, and a folder whose name has a space and is not ASCII."""

    maxDiff = None

    def setUp(self):
        self.home = WINE.drive / "Zoë 日本"
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        self.variables = {"FAKE_PID_FILE": WINE.name(WINE.drive / "pid")}
        (WINE.drive / "pid").unlink(missing_ok=True)
        for name in ("nvcuda.dll", "nvml.dll"):
            self.copy(WINE.system32 / name, FAKES / name)

    def write(self, path, text=""):
        path = self.home / path
        if not path.is_relative_to(self.home):
            self.addCleanup(path.unlink, missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def copy(self, path, source):
        return Path(shutil.copy(source, self.write(path)))

    def cast(self, path, *steps):
        self.write(f"{path}.part", "\n".join(steps))
        return self.copy(path, ACTOR)

    def name(self, path=""):
        return WINE.name(self.home / path)

    def shown(self, path=""):
        return self.name(path).replace("\\", "/")

    def put_on_path(self, *folders):
        self.variables["WINEPATH"] = ";".join(map(self.name, folders))

    def install_libraries(self, folder="cuda"):
        for name in ("cudart64_13.dll", "cublasLt64_13.dll", "cudnn64_9.dll"):
            self.copy(f"{folder}/{name}", FAKES / name)
        for part in CUDNN_PARTS:
            self.copy(f"{folder}/cudnn_{part}64_9.dll", FAKES / "empty.dll")
        self.put_on_path(folder)

    def gpucheck(self, *arguments, text="", **variables):
        return WINE.run(GPUCHECK, *arguments, variables=self.variables | variables, text=text)

    def report(self, *arguments, **variables):
        result = self.gpucheck(*arguments, "--json", **variables)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        report = json.loads(result.stdout)
        said = json.dumps([report["findings"], report["skipped"]])
        self.assertNotRegex(said, LINUX_WORDS)
        return report

    def check(self, *arguments, **variables):
        return self.report("--no-bench", *arguments, **variables)


class Os(unittest.TestCase):
    def test_the_layer_itself(self):
        result = WINE.run(BUILD / "tests/windows/gpucheck_tests.exe", "--gtest_brief=1")
        # After a failed load Wine holds some of the seeded DLLs until the process ends.
        for folder in (BUILD / "tests/windows", WINE.system32, WINE.system32.parent):
            for seeded in folder.glob("cu*64_1???.dll"):
                seeded.unlink()
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertRegex(result.stdout, r"PASSED  \] [1-9]")


class Commands(Machine):
    def test_it_needs_only_windows_own_dlls(self):
        listing = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", GPUCHECK], text=True)
        needed = set(re.findall(r"dll name: (?!api-ms-win-)(\w+)", listing.lower()))
        self.assertIn("kernel32", needed)
        self.assertLessEqual(needed, {"kernel32", "ntdll", "advapi32", "cfgmgr32", "setupapi"})

    def test_a_saved_report_is_read_and_compared(self):
        first, second = self.name("é.json"), self.name("b.json")
        self.assertEqual(self.gpucheck("--no-bench", "-o", first, "-o", second).returncode, 0)
        self.assertEqual(self.report("read", first)["facts"]["host"]["os"], "windows")
        self.assertEqual(problems(self.report("compare", first, second)), [])
        self.assertEqual(self.gpucheck("read", first, "-o", first.upper()).returncode, 2)

    def test_compat_explain_and_a_paste(self):
        seed = ("--cuda", "10.2", "--framework", "onnxruntime-gpu=1.8.1", "--os", "windows")
        self.assertEqual(self.gpucheck("compat", *seed).returncode, 1)
        self.assertIn("driver", self.gpucheck("explain", "35").stdout)
        paste = "nvcc: NVIDIA (R) Cuda compiler driver\r\nCuda compilation tools, release 12.4, V12.4.131\r\n"
        report = json.loads(self.gpucheck("read", "-", "--json", text=paste).stdout)
        self.assertEqual(report["facts"]["toolkits"][0]["version"], "12.4.131")

    def test_a_projects_yaml_is_read(self):
        self.write("environment.yml", "dependencies:\r\n  - pip:\r\n    - torch==2.6.0\r\n")
        result = self.gpucheck("compat", self.name("environment.yml"))
        self.assertRegex(result.stdout, r"torch.*2\.6\.0", result.stderr)

    def test_redaction_hides_the_user_in_either_style_of_path(self):
        self.variables["WINEPATH"] = r"C:\Users\Private Name\bin"
        self.assertIn("Private Name", self.gpucheck("--no-bench", "--json").stdout)
        self.assertNotIn("Private", self.gpucheck("--no-bench", "--json", "--redact").stdout)

    def test_a_console_gets_colour_and_unicode_and_a_pipe_no_colour(self):
        arguments = ("read", self.name("日本.json"))
        self.gpucheck("--no-bench", "-o", arguments[1], CUDA_PATH="C:\\é;")
        self.assertNotIn("\x1b", self.gpucheck(*arguments).stdout)
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        with WINE.start(GPUCHECK, *arguments, stdin=terminal, stdout=terminal, stderr=terminal):
            os.close(terminal)
            shown = b""
            while b"skipped" not in shown and select.select([screen], [], [], PATIENCE)[0]:
                shown += os.read(screen, 65536)
        self.assertRegex(shown.decode(errors="replace"), r"(?s)\x1b\[[\d;]*33m.*é")

    def test_a_path_may_start_with_a_slash(self):
        self.gpucheck("--no-bench", "-o", self.name("a.json"))
        self.assertEqual(self.gpucheck("read", self.home / "a.json").returncode, 0)

    def test_ctrl_c_ends_it_with_a_report(self):
        variables = self.variables | {"FAKE_CUDA_FAULT": "hang"}
        process = WINE.start(GPUCHECK, "--json", "--timeout", "600", variables=variables)
        self.addCleanup(process.kill)
        wait_for(WINE.drive / "pid")
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, 130)
        self.assertEqual(problems(json.loads(out)), ["error:interrupted"])


class Driver(Machine):
    def plant_gpu(self, service=None):
        key = rf"{ENUM}\VEN_10DE&DEV_2684\4&1"
        self.addCleanup(WINE.quietly, "wine", "reg", "delete", key.rpartition("\\")[0], "/f")
        driver = DISPLAY_CLASS + r"\0009"
        values = [
            (key, "ClassGUID", "REG_SZ", DISPLAY_CLASS),
            (key, "HardwareID", "REG_MULTI_SZ", r"PCI\VEN_10DE&DEV_2684&CC_030000"),
        ]
        if service:
            settings = rf"HKLM\System\CurrentControlSet\Control\Class\{driver}"
            values += [(key, "Service", "REG_SZ", service), (key, "Driver", "REG_SZ", driver)]
            values += [(settings, "DriverVersion", "REG_SZ", "32.0.15.8102")]
        for place, name, kind, data in values:
            WINE.quietly("wine", "reg", "add", place, "/v", name, "/t", kind, "/d", data, "/f")

    def remove_driver(self):
        for name in ("nvcuda.dll", "nvml.dll"):
            (WINE.system32 / name).unlink()

    def test_a_healthy_machine(self):
        report = self.check(FAKE_GPUS="2")
        self.assertEqual(problems(report), [])
        self.assertRegex(report["facts"]["host"]["distribution"], "Windows 10")
        gpu = report["facts"]["devices"][1]
        self.assertEqual(gpu["kernel_launch"]["outcome"], "passed")
        self.assertEqual((gpu["driver_model"], gpu["telemetry"]["temperature_c"]), ("WDDM", 31))
        self.assertRegex(self.gpucheck("devices", FAKE_DRIVER_MODEL="1").stdout, "model +TCC")

    def test_windows_number_becomes_nvidias(self):
        self.plant_gpu("nvlddmkm")
        (WINE.system32 / "nvml.dll").unlink()
        report = self.check()
        self.assertEqual(problems(report), [])
        self.assertEqual(report["facts"]["driver"]["version"], "581.02")
        self.assertEqual(report["facts"]["host"]["pci_gpus"][0]["device_id"], "2684")

    def test_nvml_of_an_older_driver(self):
        (WINE.system32 / "nvml.dll").unlink()
        folder = WINE.drive / "Program Files/NVIDIA Corporation/NVSMI"
        self.copy(folder / "nvml.dll", FAKES / "nvml.dll")
        self.assertEqual(self.check()["facts"]["driver"]["nvml_result"], 0)

    def test_no_gpu_and_then_no_driver(self):
        self.remove_driver()
        self.assertEqual(problems(self.check()), ["warning:no-gpu"])
        self.plant_gpu()
        self.assertEqual(problems(self.check()), ["error:driver-missing"])

    def test_a_hidden_gpu_gets_a_fix_in_powershell(self):
        result = self.gpucheck(CUDA_VISIBLE_DEVICES="7")
        self.assertIn("Remove-Item Env:CUDA_VISIBLE_DEVICES", result.stdout)

    def test_every_status_of_cuinit_gets_one_error_and_no_advice_for_linux(self):
        for status in (2, 34, 35, 100, 101, 802, 803, 804, 999):
            with self.subTest(status):
                self.assertEqual(len(problems(self.check(FAKE_CUINIT=str(status)))), 1)

    def test_crashes_and_hangs_are_survived(self):
        for variable in ("FAKE_CUDA_FAULT", "FAKE_NVML_FAULT"):
            for fault in ("crash", "crash_on_load", "exit", "nonsense", "hang"):
                with self.subTest(variable=variable, fault=fault):
                    timeout = "4" if fault == "hang" else "60"
                    report = self.check("--timeout", timeout, **{variable: fault})
                    code = "probe-timeout" if fault == "hang" else "probe-crashed"
                    self.assertEqual(problems(report), ["error:" + code])
                    if fault == "crash":
                        self.assertIn("access violation", report["facts"]["failures"][0]["detail"])


class Libraries(Machine):
    def test_each_is_asked_its_version_and_cudnn_convolves(self):
        self.install_libraries()
        report = self.check()
        self.assertEqual(problems(report), [])
        versions = {one["name"]: one["version"] for one in report["facts"]["libraries"]}
        self.assertEqual((versions["cudnn"], versions["cublasLt"]), ("9.19.0", "13.1.0"))
        self.assertEqual(report["facts"]["devices"][0]["convolution"]["outcome"], "passed")

    def test_one_that_crashes_is_named(self):
        self.install_libraries()
        report = self.check(FAKE_CUDNN_FAULT="crash")
        self.assertEqual(problems(report), ["error:probe-crashed"])
        self.assertEqual(report["facts"]["failures"][0]["file"], self.shown("cuda/cudnn64_9.dll"))

    def test_inspect_opens_a_wheel(self):
        with zipfile.ZipFile(self.home / "a-1-py3-none-win_amd64.whl", "w", 8) as wheel:
            wheel.write(FAKES / "cudart64_13.dll", "a/cudart64_13.dll")
        report = self.report("inspect", self.name("a-1-py3-none-win_amd64.whl"))
        self.assertRegex(report["facts"]["binaries"][0]["path"], "cudart64_13.dll$")


class Benchmarks(Machine):
    def test_figures_are_verified(self):
        report = self.report("bench", "--precision", "fp16", "--size", "64", "--sustain", "0")
        self.assertTrue(report["benchmarks"])
        self.assertTrue(all(one["verified"] for one in report["benchmarks"]))

    def test_a_launch_near_the_watchdog_is_refused(self):
        arguments = ("--precision", "fp16", "--size", "2048", "--sustain", "0", "--timeout", "9999")
        report = self.report("bench", *arguments, FAKE_FREE_MIB="64", FAKE_SLOWDOWN="1000")
        self.assertIn("Windows resets a GPU", json.dumps(report["skipped"]))
        self.assertNotIn("gemm", [one["work"] for one in report["benchmarks"]])

    def test_stress_stays_clear_of_system_memory_unless_under_tcc(self):
        for model, percent in (("0", 50), ("1", 97)):
            variables = {"FAKE_DRIVER_MODEL": model, "FAKE_FREE_MIB": "40"}
            report = self.report("stress", "--duration", "0.3", **variables)
            self.assertEqual(report["acceptance"][0]["verdict"], "accept")
            test = report["facts"]["memory_tests"][0]
            self.assertEqual(100 * test["bytes"] // test["free_bytes"], percent)

    def test_a_wrong_result_is_an_error(self):
        report = self.report("stress", "--duration", "0.3", FAKE_CUDA_FAULT="wrong_wmma")
        self.assertEqual(problems(report), ["error:wrong-result"])


class Toolkits(Machine):
    def install(self, folder, version):
        self.cast(f"{folder}/bin/nvcc.exe", f"out=Cuda compilation tools, release x, V{version}")
        self.write(
            f"{folder}/include/crt/host_config.h", "#if _MSC_VER < 1910 || _MSC_VER >= 1940\n"
        )

    def test_they_are_found_on_path_by_variable_and_in_program_files(self):
        self.install("a", "12.3.107")
        self.install("b", "12.1.66")
        usual = WINE.drive / "Program Files/NVIDIA GPU Computing Toolkit/CUDA/v11.8"
        self.write(usual / "version.json", '{"cuda": {"version": "11.8.0"}}')
        self.put_on_path("a/bin")
        report = self.check(CUDA_PATH=self.name("A"), CUDA_PATH_V12_1=self.name("b") + "\\")
        found = [(one["version"], one["active"]) for one in report["facts"]["toolkits"]]
        self.assertEqual(found, [("12.3.107", True), ("12.1.66", False), ("11.8.0", False)])
        self.assertEqual(problems(report), [])

    def test_cl_is_known_by_its_banner_in_any_language(self):
        self.install("cuda", "12.3.107")
        self.put_on_path("cuda/bin", "vc")
        for version, expected in (("19.39", []), ("19.40", ["warning:compiler-unsupported"])):
            self.cast(
                "vc/cl.exe", f"err=用于 x64 的 Microsoft (R) C/C++ 优化编译器 {version}.33811 版"
            )
            report = self.check()
            self.assertEqual(report["facts"]["host"]["compiler"]["version"], version)
            self.assertEqual(problems(report), expected)

    def test_visual_studio_counts_only_if_there_is_one(self):
        def install(edition, toolset):
            vc = WINE.drive / "Program Files/Microsoft Visual Studio" / edition / "VC"
            self.write(
                vc / "Auxiliary/Build/Microsoft.VCToolsVersion.default.txt", toolset + "\r\n"
            )
            self.write(vc / f"Tools/MSVC/{toolset}/bin/Hostx64/x64/cl.exe")

        install("2022/Community", "14.44.35207")
        self.assertEqual(self.check()["facts"]["host"]["compiler"]["version"], "19.44")
        install("2019/BuildTools", "14.29.30133")
        self.assertIsNone(self.check()["facts"]["host"].get("compiler"))


class Pythons(Machine):
    def install(self, folder):
        self.write(f"{folder}/python.exe")
        self.write(f"{folder}/python3.dll")
        self.write(f"{folder}/python312.dll")
        self.add_package(f"{folder}/Lib/site-packages", "nvidia_cublas_cu12")

    def add_package(self, site, name):
        self.write(f"{site}/{name}-12.8.4.dist-info/METADATA", f"Name: {name}\nVersion: 12.8.4\n")

    def python(self, *arguments, **variables):
        report = self.check(*arguments, **variables)
        self.assertEqual(problems(report), [])
        return report["facts"].get("python")

    def test_an_installed_one_sees_the_users_packages_first(self):
        self.install("py")
        self.add_package("user/Python312/site-packages", "nvidia_cufft_cu12")
        self.put_on_path("py")
        python = self.python(PYTHONUSERBASE=self.name("user"))
        self.assertEqual((python["kind"], python["version"]), ("system", "3.12"))
        sites = [self.shown("user/Python312/site-packages"), self.shown("py/Lib/site-packages")]
        self.assertEqual(python["site_directories"], sites)
        self.assertEqual(len(python["packages"]), 2)

    def test_virtual_environments(self):
        self.install("py")
        self.write("project/.venv/Scripts/python.exe")
        self.add_package("project/.venv/Lib/site-packages", "nvidia_cufft_cu12")
        for extra, kind, packages in (
            ("", "venv", 1),
            ("uv = 0.9", "uv", 1),
            ("include-system-site-packages = true", "venv", 2),
        ):
            self.write("project/.venv/pyvenv.cfg", f"home = {self.name('py')}\r\n{extra}\r\n")
            python = self.python("--python", self.name("project"))
            self.assertEqual((python["kind"], len(python["packages"])), (kind, packages))
        self.put_on_path("project/.venv/Scripts", "py")
        self.assertEqual(
            self.python()["executable"], self.shown("project/.venv/Scripts/python.exe")
        )

    def test_a_virtual_environment_whose_base_is_gone(self):
        self.write("v/Scripts/python.exe")
        self.add_package("v/Lib/site-packages", "nvidia_cufft_cu12")
        self.write("v/pyvenv.cfg", f"home = {self.name('gone')}\r\nversion = 3.12.1\r\n")
        result = self.gpucheck("--no-bench", "--json", "--python", self.name("v"))
        titles = [finding["title"] for finding in json.loads(result.stdout)["findings"]]
        self.assertIn("python.exe is gone", " ".join(titles))
        self.assertEqual(result.returncode, 1)

    def test_conda(self):
        self.install("env")
        self.write("env/conda-meta/history", "# cmd: C:\\mini\\Scripts\\mamba.exe install x\n")
        python = self.python(CONDA_PREFIX=self.name("env"))
        self.assertEqual((python["kind"], python["manager"]), ("conda", "mamba"))
        self.assertEqual(python["executable"], self.shown("env/python.exe"))

    def test_an_embedded_one_sees_only_what_its_list_names(self):
        self.install("portable/python_embeded")
        self.write("portable/ComfyUI/main.py")
        for line, packages in (("import site", 1), ("#import site", 0)):
            listing = f"..\\ComfyUI\r\npython312.zip\r\n.\r\n{line}\r\n"
            self.write("portable/python_embeded/python312._pth", listing)
            python = self.python("--python", self.name("portable"))
            self.assertEqual(python["site_directories"][0], self.shown("portable/ComfyUI"))
            self.assertEqual(len(python["packages"]), packages)

    def test_the_stores_advertisement_is_no_fault_and_the_launcher_is_asked(self):
        self.cast("Microsoft/WindowsApps/python.exe", "err=Python was not found", "exit=9009")
        self.put_on_path("Microsoft/WindowsApps", "launcher")
        self.assertIsNone(self.python())
        self.install("py")
        self.cast("launcher/py.exe", "out=\0" + self.name("py/python.exe"))
        self.assertEqual(self.python()["prefix"], self.shown("py"))


class Watching(Machine):
    def watch(self, *steps, **variables):
        saved = self.name("run.json")
        result = self.gpucheck("run", "-o", saved, "--", WINE.name(ACTOR), *steps, **variables)
        return result, json.loads((self.home / "run.json").read_text(encoding="utf-8"))

    def test_streams_and_status_pass_through(self):
        result, report = self.watch("out=é", "err=CUDA error: out of memory", "exit=7")
        self.assertEqual((result.returncode, result.stdout), (7, "é\n"))
        self.assertTrue(result.stderr.startswith("CUDA error: out of memory\n"))
        self.assertEqual(len(report["facts"]["events"]), 1)
        self.assertEqual(self.gpucheck("run", "--", "no-such-program").returncode, 127)

    def test_a_virtual_environment_is_known_by_its_launcher(self):
        self.write("v/pyvenv.cfg", f"home = {self.name('py')}\nversion = 3.12.1\n")
        self.write("v/Lib/site-packages/cupy/__init__.py")
        metadata = "Name: cupy-cuda13x\nVersion: 14.0.0\n"
        self.write("v/Lib/site-packages/cupy_cuda13x-14.0.0.dist-info/METADATA", metadata)
        traceback = r'err=  File "C:\Zo? ??\v\Lib\site-packages\cupy\__init__.py", line 1'
        self.cast("py/python.exe", "load=nvcuda.dll", "sleep=1500", traceback)
        self.cast("v/Scripts/python.exe", f'run="{self.name("py/python.exe")}"', "exit=1")
        self.put_on_path("v/Scripts")
        facts = json.loads(self.gpucheck("run", "--json", "-o", "-", "python").stdout)["facts"]
        self.assertEqual(facts["python"]["prefix"], self.shown("v"))
        self.assertEqual([one["name"] for one in facts["frameworks"]], ["cupy"])

    def test_a_crash_is_named(self):
        result, _ = self.watch("crash")
        self.assertIn("an access violation (0xC0000005)", result.stderr)

    def test_a_grandchilds_use_of_the_gpu_is_seen(self):
        pid = self.variables["FAKE_PID_FILE"]
        (WINE.drive / "pid.listed").unlink(missing_ok=True)
        work = f'run="{WINE.name(ACTOR)}" load=nvcuda.dll pid={pid} await={pid}.listed sleep=1500'
        _, report = self.watch(work, FAKE_NVML_PID_FILE=pid)
        self.assertEqual(problems(report), [])
        process = report["facts"]["process"]
        self.assertTrue(process["used_gpu"])
        self.assertGreaterEqual(process["processes"], 2)  # Wine changes a new one's start time.

    def test_no_use_is_claimed_only_of_what_never_loaded_the_driver(self):
        _, report = self.watch("load=nvcuda.dll", "sleep=1500")
        self.assertIsNone(report["facts"]["process"].get("used_gpu"))
        _, report = self.watch("sleep=1500")
        self.assertEqual(problems(report), ["warning:gpu-unused"])

    def test_a_running_process(self):
        self.install_libraries()
        steps = ("load=cudart64_13.dll", "pid=" + self.variables["FAKE_PID_FILE"], "sleep=600000")
        with WINE.start(ACTOR, *steps, variables=self.variables) as process:
            try:
                wait_for(WINE.drive / "pid")
                report = self.report("inspect", "--pid", (WINE.drive / "pid").read_text().strip())
            finally:
                process.kill()
        libraries = report["facts"]["process"]["libraries"]
        self.assertEqual(libraries, [self.shown("cuda/cudart64_13.dll")])


if __name__ == "__main__":
    unittest.main()
