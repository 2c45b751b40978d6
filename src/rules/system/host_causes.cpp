#include <array>

#include "base/strings.hpp"
#include "knowledge/support.hpp"
#include "model/diagnosis.hpp"
#include "rules/fixes.hpp"
#include "rules/system/driver_causes.hpp"

namespace gpucheck::cause {
namespace {

bool has_node(const Facts& facts, std::string_view node) {
  return facts.host.device_nodes && includes(*facts.host.device_nodes, node);
}

// WSL and Jetson reach the GPU without nvidia.ko's nodes.
bool uses_desktop_driver(const Facts& facts) {
  return facts.host.wsl != true && facts.host.jetson != true && !is_windows(facts);
}

bool found_no_device(const Facts& facts) {
  const int result = facts.driver.init_result.value_or(0);
  return result == no_cuda_device || result == invalid_device;
}

// CUDA reads the list up to its first entry that names no GPU.
std::optional<bool> names_a_gpu(const Facts& facts, const std::string& list) {
  const std::string first(trim(split(list, ',').front()));
  const auto has_that_uuid = [&](const Device& gpu) {
    return gpu.uuid.value_or("").starts_with(first);
  };
  if (first.starts_with("GPU-") && std::ranges::any_of(facts.devices, has_that_uuid)) return true;
  if (first.starts_with("GPU-") || first.starts_with("MIG-")) return std::nullopt;
  const auto index = Version::parse_prefix(first);
  if (!index) return false;
  if (index->major() == 0) return true;  // It fails only where there is no GPU to hide.
  if (facts.devices.empty() || facts.devices.front().mig == true) return std::nullopt;
  return static_cast<std::size_t>(index->major()) < facts.devices.size();
}

Steps how_to_load_module(const Facts& facts, const std::string& owner, bool unloaded) {
  const bool installed = facts.driver.libcuda_found == true;
  if (owner == "vfio-pci")
    return {Advice{"vfio-pci holds the GPU for a virtual machine: run there, or release it"}};
  if (owner == "nouveau" && installed) {
    return {Script{"echo 'blacklist nouveau' | sudo tee /etc/modprobe.d/blacklist-nouveau.conf"},
            Advice{"then rebuild the initramfs and reboot"}};
  }
  if (!unloaded)
    return read_driver_log(facts, "it logs why; the GPU may be too new or too old for it:");
  Steps fix{Advice{"install your distribution's NVIDIA driver, then reboot"}};
  if (installed) {
    fix = {Advice{"the libraries are installed; see why the module does not load:"},
           Run{{"modprobe", "nvidia"}, true},
           Advice{"if it is not found, install this kernel's headers and rebuild it with dkms"}};
  } else if (facts.host.distribution.value_or("").starts_with("Ubuntu")) {
    fix = {Run{{"ubuntu-drivers", "install"}, true}, Run{{"reboot"}, true}};
  }
  if (facts.host.secure_boot == true)
    fix.emplace_back(
        Advice{"Secure Boot is on: enrol the module's signing key with mokutil --import"});
  return fix;
}

/// What the host's files show to keep an installed module from loading.
void name_the_obstacle(const Facts& facts, Diagnosis& fault) {
  const Driver& driver = facts.driver;
  if (!driver.module_built_for || !facts.host.kernel) return;
  const std::string& kernel = *facts.host.kernel;
  if (includes(*driver.module_built_for, kernel)) {
    if (driver.signatures_enforced != true) return;
    fault.evidence.emplace_back(
        "it is built for this kernel, which loads only modules signed with a key that it trusts");
    fault.fix = {Advice{"if this says that the key was rejected, enrol the module's signing key "
                        "with mokutil --import and reboot:"},
                 Run{{"modprobe", "nvidia"}, true}};
    return;
  }
  if (driver.module_built_for->empty()) return;
  fault.title = fmt::format("the NVIDIA kernel module was not built for kernel {}", kernel);
  fault.evidence.push_back("it is there for " + join(*driver.module_built_for, ", "));
  Steps build;
  if (driver.kernel_headers == false)
    build.emplace_back(Advice{"install this kernel's headers, which are missing, and then:"});
  append(build,
         {Run{{"dkms", "autoinstall", "-k", kernel}, true}, Run{{"modprobe", "nvidia"}, true}});
  fault.fix =
      Fix(build).otherwise({Advice{"install your distribution's prebuilt NVIDIA module for this "
                                   "kernel, or boot one that has it"}});
}

Steps on_the_host(const Facts& facts, Steps steps) {
  if (facts.host.container == true) steps.emplace(steps.begin(), Advice{"on the host:"});
  return steps;
}

/// Explains why cuInit failed.
Diagnosis init_failure(const Facts& facts, Code code, std::string title, Fix fix) {
  return {code,          Severity::error, the_driver(), std::move(title), init_evidence(facts),
          std::move(fix)};
}

}  // namespace

std::vector<std::string> init_evidence(const Facts& facts) {
  if (facts.driver.init_result.value_or(0) == 0) return {};
  return {fmt::format("cuInit returned {}", *facts.driver.init_result)};
}

std::string gpu_option(const Facts& facts) {
  if (variable(facts, "APPTAINER_NAME") || variable(facts, "SINGULARITY_NAME")) {
    return "apptainer exec --nv";
  }
  return facts.host.jetson == true ? "docker run --runtime nvidia" : "docker run --gpus all";
}

bool driver_answers(const Facts& facts) {
  return includes(std::array{insufficient_driver, invalid_device, system_not_ready,
                             system_driver_mismatch, compat_not_supported},
                  facts.driver.init_result.value_or(0));
}

Cause hidden_by_variable(const Facts& facts, const CudaTables& /*tables*/) {
  const auto& result = facts.driver.init_result;
  if (result && !found_no_device(facts)) return std::nullopt;
  const auto order = variable(facts, "CUDA_DEVICE_ORDER");
  if (result == invalid_device && order && order != "PCI_BUS_ID" && order != "FASTEST_FIRST") {
    return Diagnosis{Code::harmful_env_var,
                     Severity::error,
                     the_variable("CUDA_DEVICE_ORDER"),
                     fmt::format("CUDA_DEVICE_ORDER is \"{}\", which CUDA refuses", *order),
                     init_evidence(facts),
                     {SetVariable{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}};
  }
  const auto list = variable(facts, "CUDA_VISIBLE_DEVICES");
  if (!list || (!result && facts.source == Source::probe)) return std::nullopt;
  const auto valid = names_a_gpu(facts, *list);
  // Without a failure to explain, the variable must be wrong on its face. 101 is a repeated entry.
  if (result ? valid == true && result != invalid_device : valid != false) return std::nullopt;
  Diagnosis fault{Code::devices_hidden,
                  Severity::error,
                  the_variable("CUDA_VISIBLE_DEVICES"),
                  fmt::format("CUDA_VISIBLE_DEVICES=\"{}\" hides every GPU", *list),
                  init_evidence(facts),
                  {SetVariable{"CUDA_VISIBLE_DEVICES"}}};
  if (!facts.devices.empty()) {
    fault.evidence.push_back(
        fmt::format("the machine has {}, numbered from 0", count_of(facts.devices.size(), "GPU")));
  }
  return fault;
}

Cause container_without_gpu(const Facts& facts, const CudaTables& /*tables*/) {
  const Host& host = facts.host;
  if (host.container != true || !host.device_nodes || driver_answers(facts)) return std::nullopt;
  if (facts.driver.kernel_module_loaded == false && uses_desktop_driver(facts)) return std::nullopt;
  for (const char* node : {"/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"}) {
    if (has_node(facts, node)) return std::nullopt;
  }
  Diagnosis fault{Code::container_no_gpu,
                  Severity::error,
                  the_driver(),
                  "the host has a GPU, but this container was not given it",
                  {"no NVIDIA device is in /dev"},
                  {Advice{"start the container with " + gpu_option(facts)},
                   Advice{"that needs the NVIDIA Container Toolkit on the host; on Kubernetes, "
                          "request nvidia.com/gpu"}}};
  if (const auto given = variable(facts, "NVIDIA_VISIBLE_DEVICES")) {
    fault.evidence.push_back("NVIDIA_VISIBLE_DEVICES=" + *given);
  }
  return fault;
}

Cause no_kernel_driver(const Facts& facts, const CudaTables& /*tables*/) {
  if (!uses_desktop_driver(facts) || facts.driver.nvml_result == 0 || driver_answers(facts))
    return std::nullopt;
  const auto gpus = facts.host.pci_gpus.value_or(std::vector<PciGpu>{});
  const bool driven =
      std::ranges::any_of(gpus, [](const PciGpu& gpu) { return gpu.kernel_driver == "nvidia"; });
  const bool unloaded = facts.driver.kernel_module_loaded == false ||
                        facts.driver.nvml_result == nvml_driver_not_loaded;
  if (driven || (!unloaded && (gpus.empty() || !facts.driver.kernel_module_loaded)))
    return std::nullopt;

  const std::string owner = gpus.empty() ? "" : gpus.front().kernel_driver.value_or("");
  Diagnosis fault{.code = Code::driver_missing,
                  .subject = the_driver(),
                  .title = unloaded ? "the NVIDIA kernel module is not loaded"
                                    : "the NVIDIA kernel module is loaded but drives no GPU",
                  .fix = on_the_host(facts, how_to_load_module(facts, owner, unloaded))};
  for (const PciGpu& gpu : gpus) {
    fault.evidence.push_back(fmt::format("the GPU at {} is bound to {}", gpu.address,
                                         gpu.kernel_driver.value_or("no driver")));
  }
  // A module that was never built also leaves the GPU to nouveau.
  const bool built = includes(facts.driver.module_built_for.value_or(std::vector<std::string>{}),
                              facts.host.kernel.value_or(""));
  if (owner.empty() || (owner == "nouveau" && !built)) name_the_obstacle(facts, fault);
  return fault;
}

Cause forbidden_nodes(const Facts& facts, const CudaTables& /*tables*/) {
  const auto& nodes = facts.host.forbidden_device_nodes;
  if (nodes.empty() || driver_answers(facts)) return std::nullopt;
  return Diagnosis{Code::devices_hidden,
                   Severity::error,
                   the_driver(),
                   "this user may not open the GPU's device nodes",
                   {"permission denied on " + join(nodes, ", ")},
                   {Advice{"join the group that owns them, usually video, and log in again:"},
                    Script{"sudo usermod -aG video \"$USER\""}}};
}

Cause fabric(const Facts& facts, const CudaTables& /*tables*/) {
  if (is_windows(facts)) return std::nullopt;
  const bool unready = std::ranges::any_of(
      facts.devices, [](const Device& gpu) { return gpu.fabric_ready == false; });
  if (facts.driver.init_result ? facts.driver.init_result != system_not_ready : !unready)
    return std::nullopt;
  Diagnosis fault{Code::fabric_not_ready,
                  Severity::error,
                  the_driver(),
                  "the NVSwitch fabric is not ready, so CUDA refuses to start",
                  init_evidence(facts),
                  {Advice{fmt::format(
                       "install Fabric Manager at exactly {}{}, then:",
                       facts.driver.version ? facts.driver.version->str() : "the driver's version",
                       facts.host.container == true ? " on the host" : "")},
                   Run{{"systemctl", "enable", "--now", "nvidia-fabricmanager"}, true}}};
  if (unready) fault.evidence.emplace_back("a GPU has not completed its fabric registration");
  if (facts.host.nvswitch == true) fault.evidence.emplace_back("an NVSwitch is on the PCI bus");
  return fault;
}

Cause uvm(const Facts& facts, const CudaTables& /*tables*/) {
  if (!uses_desktop_driver(facts)) return std::nullopt;

  const bool absent = has_node(facts, "/dev/nvidiactl") && !has_node(facts, "/dev/nvidia-uvm");
  const bool unknown = facts.driver.init_result == unknown_error;
  if (!absent && (!unknown || facts.driver.nvml_result.value_or(0) != 0)) return std::nullopt;
  Steps fix{Run{{"modprobe", "nvidia_uvm"}, true}, Run{{"nvidia-modprobe", "-u", "-c", "0"}, true}};
  if (!absent) {
    fix = {Advice{"this is common after a suspend; stop all GPU programs, then:"},
           Script{"sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm"}};
  }
  if (facts.host.container == true)
    fix.emplace_back(
        Advice{"then restart the container with --gpus all, or --device /dev/nvidia-uvm"});
  Diagnosis fault =
      init_failure(facts, Code::uvm_missing,
                   absent ? "/dev/nvidia-uvm is missing, which CUDA needs"
                          : "CUDA cannot start, most likely because nvidia_uvm has stopped working",
                   on_the_host(facts, fix));
  if (facts.driver.nvml_result == 0) fault.evidence.emplace_back("nvidia-smi works without it");
  return fault;
}

Cause no_device(const Facts& facts, const CudaTables& tables) {
  if (!found_no_device(facts)) return std::nullopt;
  if (includes_by(facts.devices, true, &Device::mig)) {
    return init_failure(
        facts, Code::devices_hidden, "MIG is on, and no instance is available",
        {Advice{"create an instance with nvidia-smi mig, or turn MIG off; to see them:"},
         Run{{"nvidia-smi", "-L"}}});
  }
  if (facts.source != Source::probe) return std::nullopt;  // Too many causes fit.
  if (variable(facts, "SLURM_JOB_ID") && facts.devices.empty()) {
    return init_failure(facts, Code::devices_hidden, "this Slurm job was given no GPU",
                        {Advice{"ask for one, as with srun --gpus=1"}});
  }
  if (facts.host.container == true) {
    return init_failure(
        facts, Code::container_no_gpu, "this container cannot reach a GPU",
        {Advice{"restart it with --gpus all; if it worked before, the host withdrew "
                "access, as systemctl daemon-reload can"}});
  }
  const bool proprietary = facts.driver.open_kernel_module == false;
  if (facts.driver.nvml_result == 0 && facts.devices.empty() && !proprietary) {
    return init_failure(
        facts, Code::devices_hidden, "the driver works but shows this job no GPU",
        read_driver_log(facts,
                        "under a scheduler, ask for one (srun --gpus=1); otherwise see why:"));
  }
  Steps fix = read_driver_log(facts, "the driver's log says why:");
  if (proprietary) {
    fix.emplace_back(
        Advice{"Blackwell and newer need the open kernel module, and this one is "
               "proprietary; under a scheduler, ask for a GPU (srun --gpus=1)"});
  }
  return init_failure(facts, Code::driver_missing,
                      fmt::format("{} could not start any GPU", describe_driver(facts, tables)),
                      fix);
}

}  // namespace gpucheck::cause
