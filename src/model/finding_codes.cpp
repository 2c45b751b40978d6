#include <algorithm>
#include <array>

#include "gpucheck/finding.hpp"
#include "model/codes.hpp"

namespace gpucheck {
namespace {

// Codes are stable and never reused. docs/findings.md is generated from this list.
constexpr auto registry = std::to_array<CodeInfo>({
    {"no-gpu", "Driver", "No NVIDIA GPU was found",
     "The machine shows no NVIDIA GPU. That is expected while an image is being built, so it is "
     "only a warning and the software is still checked.",
     "Run on a machine with a GPU. A job that needs one can gate with --require 'gpus>=1'."},
    {"driver-missing", "Driver", "There is a GPU but no working NVIDIA driver",
     "The kernel module is not loaded or does not drive the GPU, or the driver's libcuda.so.1 is "
     "not installed. A kernel update, Secure Boot and the nouveau driver are the usual reasons.",
     "Install the NVIDIA driver from your distribution and reboot. With Secure Boot, enrol the "
     "module's signing key."},
    {"driver-too-old", "Driver", "The driver is too old for this CUDA or this GPU",
     "Each CUDA major needs a minimum driver: 450 for CUDA 11, 525 for 12 and 580 for 13. Within a "
     "major, newer minors run on older drivers. Before 11, each release needs its own driver.",
     "Upgrade the driver, or use software built for a CUDA that the driver supports."},
    {"driver-kernel-mismatch", "Driver", "The driver's libraries and kernel module differ",
     "The driver's packages were upgraded while the old kernel module stayed loaded, or two "
     "installations are mixed. They work only at exactly the same version.",
     "Reboot. If that does not help, remove every driver but one."},
    {"driver-stub", "Driver", "The toolkit's stub libcuda is loaded instead of the driver",
     "The stub exists only for linking and answers every call with error 34. It is reachable as "
     "libcuda.so.1, usually through LD_LIBRARY_PATH.",
     "Take the stub's folder off the library path. Give it to the linker with LIBRARY_PATH or -L."},
    {"driver-compat-conflict", "Driver", "A forward-compatibility libcuda hides the driver's own",
     "The libcuda from a cuda-compat package is loaded, and is older than the kernel module (error "
     "803) or does not support this GPU, such as a GeForce (error 804).",
     "Take the compat folder off the library path, or remove the cuda-compat package."},
    {"ptx-too-new", "Driver", "The driver cannot compile this PTX",
     "The binary has no machine code for the GPU, and its PTX comes from a newer toolkit than the "
     "driver knows (error 222). Minor-version compatibility does not cover PTX.",
     "Upgrade the driver, or build machine code for this GPU."},
    {"uvm-missing", "Host", "The nvidia-uvm device is not available",
     "CUDA needs /dev/nvidia-uvm, which nvidia-smi does not. The module is not loaded, was not "
     "passed to the container, or stopped working after a suspend. cuInit returns 999.",
     "Load nvidia_uvm again, on the host if this is a container."},
    {"fabric-not-ready", "Host", "The NVSwitch fabric is not ready",
     "On NVSwitch systems CUDA returns 802 until Fabric Manager, at exactly the driver's version, "
     "has set up the links.",
     "Install the Fabric Manager that matches the driver, and start its service."},
    {"container-no-gpu", "Host", "The container was not given the GPU",
     "The host has a GPU, but its device nodes or driver libraries are not in this container, or "
     "access to them was withdrawn while it ran.",
     "Start the container with --gpus all, with the NVIDIA Container Toolkit on the host."},
    {"wsl-driver-conflict", "Host", "A Linux driver is installed inside WSL",
     "WSL gets libcuda from the Windows driver, in /usr/lib/wsl/lib. A Linux driver package hides "
     "it with one that cannot reach the GPU.",
     "Remove the Linux driver packages. Inside WSL install only the toolkit."},
    {"devices-hidden", "Host", "The GPUs are hidden from CUDA",
     "CUDA_VISIBLE_DEVICES is empty or starts with a GPU that does not exist, this user may not "
     "open the device nodes, or MIG is on with no instance.",
     "Unset or correct CUDA_VISIBLE_DEVICES, or restore access to the devices."},
    {"harmful-env-var", "Host", "An environment variable breaks or slows CUDA",
     "A debugging switch such as CUDA_LAUNCH_BLOCKING or CUDA_FORCE_PTX_JIT was left on, or a "
     "variable has a value that CUDA or a framework cannot use.",
     "Unset the variable."},
    {"toolkit-gpu-unsupported", "Toolkit", "The toolkit cannot compile for this GPU",
     "The toolkit is older than the GPU, or has dropped it. CUDA 12 dropped Kepler, and CUDA 13 "
     "dropped Maxwell, Pascal and Volta.",
     "Install a toolkit that supports the GPU."},
    {"compiler-unsupported", "Toolkit", "nvcc rejects the host compiler",
     "Each toolkit accepts host compilers up to a certain version. Software that is already built "
     "is not affected.",
     "Install a supported compiler and name it with -ccbin or CUDAHOSTCXX."},
    {"toolkit-framework-mismatch", "Toolkit", "nvcc and PyTorch are for different CUDA majors",
     "PyTorch refuses to build an extension with an nvcc of another major version than its own "
     "CUDA. Running PyTorch is not affected.",
     "Point CUDA_HOME at a toolkit of PyTorch's major, or install the matching PyTorch build."},
    {"runtime-compiler-missing", "Toolkit", "A package compiles on first use, and cannot",
     "Triton, torch.compile, DeepSpeed and others build code while they run. The compiler, the "
     "headers or a library that they link is absent or unfit.",
     "Install what the finding names. In a container, use a devel image."},
    {"library-missing", "Libraries", "A needed library is not installed",
     "No copy of a library that the program needs was found. Frameworks often hide this by "
     "falling back to the CPU.",
     "Install the library at the major version in its file name."},
    {"library-unreachable", "Libraries",
     "A needed library is installed where the loader does not look",
     "A copy exists, often in a wheel or a toolkit, but its folder is on no search path.",
     "Add the folder to the library path, or preload the library as the framework documents."},
    {"library-shadowed", "Libraries", "The wrong copy of a library is loaded",
     "The right copy is installed, but an older or different one comes first in the search order, "
     "usually through LD_LIBRARY_PATH.",
     "Take the other copy's folder off the library path."},
    {"library-corrupt", "Libraries", "A library file is damaged",
     "The file is cut short, is not a shared library, is for another processor, or lacks what its "
     "name promises. An interrupted download or a full disk is the usual reason.",
     "Remove the file, or reinstall the package that it belongs to."},
    {"library-known-bad", "Libraries", "This release of a library has a known defect",
     "The release is known to break the software that uses it. cuDNN 9.10.0 is one: it broke "
     "binary compatibility, which 9.10.1 restored.",
     "Install a later release."},
    {"library-prints", "Libraries", "A library writes to standard output",
     "NVIDIA's libraries are silent unless their logging is on, or the file is a wrapper around "
     "them. It works, but its text mixes into the output of any program that loads it.",
     "Unset the logging variable, such as CUDNN_LOGDEST_DBG, or remove the wrapper."},
    {"cudnn-mixed", "cuDNN", "cuDNN's files come from different releases",
     "cuDNN is several libraries that must all be of one release, and that the header must match. "
     "One installation has overwritten part of another, or lends it a file.",
     "Reinstall cuDNN, and keep other copies off the library path."},
    {"cudnn-cuda-mismatch", "cuDNN", "cuDNN was built for another CUDA major",
     "Each cuDNN release has one build for each CUDA major, all under the same file name.",
     "Install the build of cuDNN for the CUDA that you use."},
    {"cudnn-gpu-unsupported", "cuDNN", "This cuDNN does not support the GPU",
     "cuDNN is older than the GPU, or has dropped it. 9.11 dropped Maxwell, Pascal and Volta.",
     "Install a cuDNN release that supports the GPU."},
    {"cudnn-fp16-unsupported", "cuDNN", "fp16 RNNs fail on this GPU",
     "GPUs below compute capability 5.3 have no fp16 arithmetic. Before 7.5, cuDNN computed fp16 "
     "RNNs in fp32 there; from 7.5 it returns an error.",
     "Run RNNs in fp32, or ask for fp32 math precision with fp16 data."},
    {"framework-cuda-mismatch", "Frameworks", "The framework was built for another CUDA",
     "A framework's build works with one CUDA major, and before CUDA 11 with one release.",
     "Install the framework's build for your CUDA, or the CUDA that it was built for."},
    {"framework-cudnn-mismatch", "Frameworks", "The framework needs another cuDNN",
     "The cuDNN that loads is of another major, or older than the one that the framework was "
     "compiled against.",
     "Install the cuDNN that the framework needs, and keep other copies off the library path."},
    {"framework-cpu-only", "Frameworks", "The framework's build has no GPU support",
     "The installed package is a CPU build, so it will not use the GPU whatever else is installed.",
     "Install the framework's CUDA build."},
    {"framework-package-conflict", "Frameworks", "Installed packages overwrite each other",
     "Two packages own the same files, such as onnxruntime and onnxruntime-gpu, or NVIDIA's wheels "
     "for CUDA 12 and 13. The one installed last wins.",
     "Uninstall both, then install only the one that you need."},
    {"framework-os-unsupported", "Frameworks", "The framework has no GPU build for this system",
     "TensorFlow after 2.10 and JAX do not use the GPU on native Windows.",
     "Use WSL 2, or a release that supports this system."},
    {"python-unsupported", "Frameworks", "The release has no wheel for this Python",
     "A project pins a release of a framework that is older or newer than its Python allows, so "
     "the installer will find nothing to install.",
     "Ask for a release that supports this Python, or use another Python."},
    {"index-missing", "Frameworks", "A requirements file names a build but not its index",
     "A version such as 2.0.1+cu118 is only on the framework's own index, so pip finds nothing to "
     "install unless its command line names that index. pip ignores an index that stands on a "
     "requirement's line.",
     "Give the index a line of its own in the file."},
    {"extension-mismatch", "Frameworks", "A compiled package does not fit its framework",
     "A package such as flash-attn, xformers or torchvision was built for another release, C++ ABI "
     "or CUDA of the framework that is installed.",
     "Install the package's build for this framework, or build it again against it."},
    {"no-kernel-image", "Frameworks", "The binary has no code for this GPU",
     "Machine code runs only on its own architecture family, and the binary has no PTX that the "
     "driver could compile for this GPU (error 209).",
     "Install or build a version that targets this GPU."},
    {"wrong-result", "Health", "The GPU computed a wrong result",
     "A computation differed from its reference, or failed outright. Overclocking, heat and "
     "failing memory cause this.",
     "Restore the default clocks and run again. If it repeats, stop using the GPU."},
    {"below-expected", "Health", "The GPU is slower than this part should be",
     "The measured rate is below what healthy GPUs of this kind reach, or well below its "
     "siblings'.",
     "Run gpucheck bench --sustain 30 to follow clock, power and temperature."},
    {"power-limit-lowered", "Health", "The power limit is below its default",
     "The GPU's power limit was lowered, so it holds a lower clock under load.",
     "Restore the default with nvidia-smi -pl, unless the limit is deliberate."},
    {"thermal-throttle", "Health", "Heat or a hardware signal slows the GPU",
     "The GPU lowered its clock because of its temperature, or the power supply asked it to.",
     "Check the fans, the airflow and the power cables."},
    {"gpu-busy", "Health", "Another process is using the GPU",
     "gpucheck runs nothing on a GPU that is in use: it would disturb that work and mismeasure.",
     "Run again when the GPU is free, or insist with --force."},
    {"pcie-degraded", "Health", "The PCIe link is narrower or slower than it can be",
     "Under load the link did not reach the width or generation that the GPU and its slot allow.",
     "Reseat the card, and check the riser and the firmware's slot settings."},
    {"link-degraded", "Health", "NVLink or peer access is down, slow or corrupts data",
     "A link between GPUs is inactive or reports errors, or their traffic takes a slower path than "
     "the hardware offers.",
     "Reset the GPUs or reboot. If it returns, check the bridges, Fabric Manager, ACS and the "
     "IOMMU, then contact the vendor."},
    {"memory-errors", "Health", "The GPU's memory has errors",
     "The memory test read back wrong data, or the GPU counted uncorrected ECC errors, passed its "
     "SRAM error threshold, or has rows or pages waiting to be retired.",
     "Drain the GPU and reboot. If the errors return or remapping failed, replace it."},
    {"stress-incomplete", "Health", "A GPU was not tested in full",
     "`gpucheck stress` left the GPU alone or did not finish, so it cannot be accepted. This is an "
     "error when no GPU was tested.",
     "Remove the cause that the report gives under Skipped, and run it again."},
    {"gpu-fault", "Messages", "The GPU or its link failed",
     "The driver reported that the GPU left the bus, stopped answering or needs a reset. Power, "
     "heat, a bad slot and firmware faults cause this.",
     "Reboot. If it returns, check power and seating, then send nvidia-bug-report.sh's file to the "
     "vendor."},
    {"out-of-memory", "Messages", "The GPU ran out of memory",
     "The program asked for more than was free. cuDNN and cuBLAS also fail to start when nothing "
     "is "
     "left for them.",
     "Stop other processes on the GPU, or use a smaller batch or model."},
    {"program-error", "Messages", "The program misused CUDA",
     "A kernel or a call was wrong, as with an index out of range. The installation is not at "
     "fault.",
     "Find the call with CUDA_LAUNCH_BLOCKING=1 or compute-sanitizer."},
    {"cuda-unavailable", "Messages", "A program says that it cannot use CUDA, but not why",
     "The text reports the failure, and holds too little to name its cause.",
     "Run gpucheck on that machine, in the same environment."},
    {"unexplained-error", "Messages", "The text holds an error with no known cause",
     "The line reports a failure, and gpucheck cannot tie it to a cause. It may have nothing to do "
     "with the GPU.",
     "Read the lines before it, and run gpucheck on that machine, in the same environment."},
    {"harmless-message", "Messages", "The message looks like an error but is not one",
     "Some start-up lines are printed on machines that work, such as TensorFlow's about factories "
     "that are already registered.",
     "Nothing needs to change."},
    {"gpu-unused", "A watched program", "A watched program did not use the GPU",
     "Neither it nor any process that it started made a context on a GPU. It may have fallen back "
     "to the CPU without a word, or have been told to use the CPU.",
     "Mend any other finding. If there is none, look at the program's own choice of device."},
    {"command-failed", "A watched program", "A watched command failed, for no known cause",
     "It exited with a status other than 0 or was killed, and no other finding is an error.",
     "Read the command's own output."},
    {"node-failed", "Comparison", "A compared report has errors",
     "gpucheck found an error on that machine. Of two reports, only the second counts.",
     "Run gpucheck read on that report, or gpucheck on that machine, for the cause and the fix."},
    {"node-differs", "Comparison", "A machine is unlike the others, or unlike itself before",
     "Its GPUs, versions, loaded libraries or findings are not those of the largest group, or of "
     "the first of two reports.",
     "Bring the machine into line. In a mixed cluster, compare each partition by itself."},
    {"node-slow", "Comparison", "A GPU is slower than its peers, or than it was",
     "The same work on the same model of GPU ran slower than noise explains.",
     "Run gpucheck bench on that machine, which looks for the cause."},
    {"node-repeated", "Comparison", "A machine reported more than once",
     "A report has the host name and the GPUs of an earlier one. It counts once towards --require "
     "reports, so that it cannot stand in for a node that sent nothing.",
     "Name each file once, and run one task on each node."},
    {"report-damaged", "Comparison", "A report among others could not be read",
     "It was cut short, or mixed with another task's output. That machine was not compared.",
     "Under srun, use --format ndjson or give srun --label. Otherwise save the report again."},
    {"probe-crashed", "The run", "A library or tool crashed or failed while it was being probed",
     "NVIDIA's code runs in a child process. That process died, or a call that should work did "
     "not. Other programs that load the same file are likely to fail too.",
     "Reinstall the file that the finding names, or take it off the library path."},
    {"probe-timeout", "The run", "A library or tool did not answer in time",
     "A call did not return before the deadline. The GPU or its driver may be stuck, or the "
     "machine may be very slow to start them.",
     "Look for Xid lines in the kernel log. On a slow machine, raise --timeout."},
    {"path-unreadable", "The run", "A file or folder could not be read",
     "This user may not read part of the Python environment or of the inspected folder, so it was "
     "not checked. Programs that this user starts cannot read it either.",
     "Run gpucheck as the user who runs the software, or have the owner grant access."},
    {"interrupted", "The run", "The check was interrupted",
     "Ctrl-C or a signal stopped it, so the report is incomplete. The exit status is 130.",
     "Run it again."},
    {"requirement-unmet", "The run", "A --require expression does not hold",
     "The value is not what was required, or it could not be measured.",
     "Change the environment, or the requirement."},
});

}  // namespace

std::string code_name(Code code) {
  std::string name = to_name(code);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::optional<Code> code_named(std::string_view name) {
  std::string enumerator(name);
  std::ranges::replace(enumerator, '-', '_');
  return find_code(name) == nullptr ? std::nullopt : from_name<Code>(enumerator);
}

std::span<const CodeInfo> finding_codes() { return registry; }

const CodeInfo* find_code(std::string_view code) {
  const auto* found = std::ranges::find(registry, code, &CodeInfo::code);
  return found == registry.end() ? nullptr : found;
}

}  // namespace gpucheck
