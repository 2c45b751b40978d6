"""Imports one package, runs a small operation on the GPU if it has one, and reports on the channel.

Run as `python -c SCRIPT MODULE [FRAMEWORK]`, by any Python from 3.7 on. With FRAMEWORK, which may be
empty, MODULE is an extension, and is imported after it. Each line sent is a JSON object whose
members replace those sent before, so that what was learned survives a crash.
"""

from __future__ import annotations

import sys

# With -c the current folder comes first, where a project's own torch.py would be imported.
if sys.path[:1] == [""]:
    del sys.path[0]

import importlib
import importlib.util
import json
import linecache
import os
import tempfile
import time
import types
from typing import Any

if sys.platform == "win32":
    import msvcrt

    CHANNEL = msvcrt.open_osfhandle(int(os.environ["GPUCHECK_CHANNEL"].split(",")[1]), 0)
else:
    CHANNEL = 3
# Ones convolved with ones: every output is channels x kernel height x kernel width.
IMAGE = (1, 4, 8, 8)
KERNEL = (4, 4, 3, 3)
EXPECTED = 36.0
TRITON_KERNEL = """
import triton
import triton.language as tl

@triton.jit
def square(values):
    place = values + tl.arange(0, 32)
    tl.store(place, tl.load(place) * tl.load(place))
"""


def send(**members: object) -> None:
    os.write(CHANNEL, json.dumps(members).encode() + b"\n")


class Progress:
    """Restarts the deadline while modules keep loading, as a cold import can take minutes."""

    last = 0.0

    def find_spec(self, *_: object) -> None:
        if time.monotonic() - self.last > 0.2:
            self.last = time.monotonic()
            send()


def load(name: str) -> Any:
    module = importlib.import_module(name)
    send(step="running an operation")
    return module


def run_torch() -> float | None:
    torch = load("torch")
    if not torch.cuda.is_available():
        return None
    send(device=torch.cuda.get_device_name(0))
    # A convolution skips torch's check of its cuDNN, which RNNs and many libraries trip over.
    torch.backends.cudnn.version()
    image, kernel = (torch.ones(shape, device="cuda") for shape in (IMAGE, KERNEL))
    return float(torch.nn.functional.conv2d(image, kernel).mean())


def run_tensorflow() -> float | None:
    tf = load("tensorflow")
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        return None
    send(device=tf.config.experimental.get_device_details(gpus[0]).get("device_name"))
    tf.config.set_soft_device_placement(False)
    with tf.device("/GPU:0"):
        output = tf.nn.conv2d(tf.ones((1, 8, 8, 4)), tf.ones((3, 3, 4, 4)), 1, "VALID")
        return float(tf.reduce_mean(output))


def run_jax() -> float | None:
    jax = load("jax")
    device = jax.devices()[0]
    if device.platform == "cpu":
        return None
    send(device=device.device_kind)
    image, kernel = (jax.numpy.ones(shape) for shape in (IMAGE, KERNEL))
    return float(jax.lax.conv(image, kernel, (1, 1), "VALID").mean())


def field(number: int, value: int | bytes) -> bytes:
    """One protobuf field. Every number and length in the model below fits a single byte."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


def convolution_model() -> bytes:
    def tensor(name: bytes) -> bytes:
        return field(1, name) + field(2, field(1, field(1, 1)))

    node = field(1, b"x") + field(1, b"w") + field(2, b"y") + field(4, b"Conv")
    values = field(11, tensor(b"x")) + field(11, tensor(b"w")) + field(12, tensor(b"y"))
    graph = field(1, node) + field(2, b"check") + values
    return field(1, 6) + field(7, graph) + field(8, field(2, 11))


def run_onnxruntime() -> float | None:
    ort, numpy = load("onnxruntime"), load("numpy")
    provider = "CUDAExecutionProvider"
    if provider not in ort.get_available_providers():
        return None
    session = ort.InferenceSession(convolution_model(), providers=[provider])
    if provider not in session.get_providers():
        return None
    session.disable_fallback()
    inputs = {"x": numpy.ones(IMAGE, "float32"), "w": numpy.ones(KERNEL, "float32")}
    return float(session.run(None, inputs)[0].mean())


def run_mxnet() -> float | None:
    mx = load("mxnet")
    if mx.context.num_gpus() == 0:
        return None
    image, kernel = (mx.nd.ones(shape, ctx=mx.gpu(0)) for shape in (IMAGE, KERNEL))
    output = mx.nd.Convolution(image, kernel, kernel=(3, 3), num_filter=4, no_bias=True)
    return float(output.asnumpy().mean())


def run_cupy() -> float | None:
    cupy = load("cupy")
    if not cupy.cuda.is_available():
        return None
    send(device=cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    ones = cupy.ones((36, 36), "float32")
    return float((ones @ ones).mean())


def run_tensorrt() -> float | None:
    """Building an engine times its candidate kernels on the GPU, but yields no value."""
    trt = load("tensorrt")
    builder = trt.Builder(trt.Logger(trt.Logger.ERROR))
    explicit_batch = 1 if int(trt.__version__.split(".")[0]) < 10 else 0
    network = builder.create_network(explicit_batch)
    image = network.add_input("x", trt.float32, IMAGE)
    network.mark_output(network.add_activation(image, trt.ActivationType.RELU).get_output(0))
    if builder.build_serialized_network(network, builder.create_builder_config()) is None:
        raise RuntimeError("TensorRT could not build an engine")
    return EXPECTED


def run_triton() -> float | None:
    load("triton")
    torch = load("torch")
    if not torch.cuda.is_available():
        return None
    # Triton reads a kernel's source, which a script given with -c does not have.
    name = "kernel.py"
    linecache.cache[name] = (len(TRITON_KERNEL), None, TRITON_KERNEL.splitlines(True), name)
    module = sys.modules["kernel"] = types.ModuleType("kernel")
    exec(compile(TRITON_KERNEL, name, "exec"), vars(module))  # noqa: S102
    values = torch.full((32,), 6.0, device="cuda")
    # What an earlier run compiled would hide a compiler that is now missing.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        module.square[(1,)](values)
    return float(values.mean())


def run_numba_cuda() -> float | None:
    cuda, numpy = load("numba.cuda"), load("numpy")
    if not cuda.is_available():
        return None

    def square(values):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        values[0] *= values[0]

    values = cuda.to_device(numpy.full(1, 6.0))
    cuda.jit(square)[1, 1](values)
    return float(values.copy_to_host()[0])


def loaded_dlls() -> list[str]:
    ctypes: Any = importlib.import_module("ctypes")
    system = ctypes.WinDLL("kernel32")
    modules, size = (ctypes.c_void_p * 4096)(), ctypes.c_uint32()
    this_process = ctypes.c_void_p(-1)
    system.K32EnumProcessModules(this_process, modules, ctypes.sizeof(modules), ctypes.byref(size))
    path = ctypes.create_unicode_buffer(32768)
    return sorted(
        path.value
        for module in modules
        if module and system.GetModuleFileNameW(ctypes.c_void_p(module), path, len(path))
    )


def mapped_libraries() -> list[str]:
    if sys.platform == "win32":
        return loaded_dlls()
    try:
        with open("/proc/self/maps", errors="replace") as maps:
            paths = {line.rstrip("\n").split(None, 5)[-1] for line in maps}
    except OSError:
        return []
    return sorted(path for path in paths if ".so" in os.path.basename(path))


def describe(error: BaseException) -> str:
    """With the errors behind it, since packages wrap the loader's message in their own."""
    lines: list[str] = []
    cause: BaseException | None = error
    while cause is not None and len(lines) < 3:
        lines.append(f"{type(cause).__name__}: {cause}"[:2000])
        cause = cause.__cause__
    return "\n".join(lines).encode(errors="replace").decode()


def send_result(value: float | None) -> None:
    if value is None:
        send(outcome="cpu")
    elif abs(value - EXPECTED) < 0.01:
        send(outcome="gpu")
    else:
        send(outcome="wrong_result", detail=f"got {value} for {EXPECTED}")


def main(name: str, framework: str | None = None) -> None:
    operation = globals().get("run_" + name.replace(".", "_"))
    if operation is None and framework is None:
        return
    send(step="importing it")
    finder: Any = Progress()
    sys.meta_path.insert(0, finder)
    try:
        if framework:
            importlib.import_module(framework)
        if operation is None or (name == "triton" and not importlib.util.find_spec("torch")):
            importlib.import_module(name)
            send(outcome="imported")
        else:
            send_result(operation())
    except Exception as error:  # noqa: BLE001 - whatever it raises is the observation
        send(outcome="failed", detail=describe(error))
    send(libraries=mapped_libraries())


if __name__ == "__main__":
    main(*sys.argv[1:])
    # Several frameworks crash or hang while they shut down.
    sys.stderr.flush()
    os._exit(0)
