#include "model/facts_json.hpp"

#include "base/enum_json.hpp"

// These names are the saved report's format: add to them, but never rename or remove one.
namespace gpucheck {

GPUCHECK_JSON(PciGpu, address, device_id, kernel_driver, problem)
GPUCHECK_JSON(Compiler, name, version, path)
GPUCHECK_JSON(Host, os, distribution, kernel, architecture, hostname, user, home, container, wsl,
              jetson, l4t, secure_boot, nvswitch, pci_gpus, device_nodes, forbidden_device_nodes,
              environment, compiler, address_space_limit)
GPUCHECK_JSON(Driver, version, cuda, kernel_module_loaded, kernel_module_version,
              open_kernel_module, libcuda_found, libcuda_version, libcuda_path, libcuda_real_path,
              nvml_version, nvml_path, init_result, nvml_result, module_built_for, kernel_headers,
              signatures_enforced)

GPUCHECK_JSON(Telemetry, sm_clock_mhz, max_sm_clock_mhz, temperature_c, power_w, power_limit_w,
              default_power_limit_w, throttle_reasons, utilization_percent, memory_used_bytes,
              compute_processes, pcie_generation, pcie_width, max_pcie_generation, max_pcie_width,
              uncorrected_ecc_errors, row_remap_pending, row_remap_failed, page_retirement_pending,
              corrected_ecc_errors, sram_threshold_exceeded, pcie_replays, recovery_action, nvlinks,
              active_nvlinks, requested_power_limit_w, drawing_processes)
GPUCHECK_JSON_ENUM(ProofOutcome, "passed", "wrong_result", "failed")
GPUCHECK_JSON(Proof, outcome, status, detail, library)
GPUCHECK_JSON(Device, name, compute_capability, sm_count, index, uuid, pci_bus_id, pci_device_id,
              memory_bytes, max_clock_mhz, memory_clock_mhz, memory_bus_bits, integrated, mig,
              fabric_ready, properties, telemetry, kernel_launch, convolution, machine,
              in_virtual_machine, drives_display, driver_model)

GPUCHECK_JSON(Toolkit, version, path, nvcc, active, max_gcc, max_clang, min_msc_ver, max_msc_ver)
GPUCHECK_JSON(Library, name, version, path, soname, origin, loads, found_by, cuda, header_version,
              header_path, defect, printed, dependencies)
GPUCHECK_JSON(Package, name, version, installer, build)

GPUCHECK_JSON(LibraryFile, path, version, cuda, found_by, defect, package, installer, lacks_symbols)
GPUCHECK_JSON(Dependency, soname, needed_by, opened_at_run_time, loads, other_copies,
              missing_symbols, ignores_path, minimum, delay_loaded)
GPUCHECK_JSON(DeviceCode, cubins, ptx, ptx_isa, containers, has_kernels)
GPUCHECK_JSON(Binary, path, defect, dependencies, device_code, cuda, judged_with)

GPUCHECK_JSON(Pin, by, on, versions)
GPUCHECK_JSON(PythonEnvironment, executable, prefix, version, kind, site_directories, packages,
              packages_complete, manager, pins)
GPUCHECK_JSON(SourcePlace, file, line)
GPUCHECK_JSON(MessageEvent, kind, captures, gpu, time, count, quote, text, place)
GPUCHECK_JSON(UnknownError, text, place, count, about_gpu, secondary, others_before)
GPUCHECK_JSON(FrameworkRun, outcome, device, detail, cuda, cudnn, libraries, events)
GPUCHECK_JSON(Framework, name, version, package, tag, path, gpu_build, built_cuda, built_cudnn,
              device_code, dependencies, installer, with_wheels, damaged_file, run, project)
GPUCHECK_JSON_ENUM(LineStyle, "fixed", "own_line", "list_item", "shell_word", "version_only",
                   "image")
GPUCHECK_JSON(ProjectLine, place, text, offset, length, style)
GPUCHECK_JSON(ProjectPackage, package, asked, assumed, lines, index, wanted_by, pin, lacks_index)
GPUCHECK_JSON(ProjectImage, name, line, cuda, cudnn, flavour, system)
GPUCHECK_JSON(Project, file, python, python_assumed, packages, image, complete)
GPUCHECK_JSON_ENUM(FrameworkInterface, "none", "c", "cpp", "cpp_old_abi")
GPUCHECK_JSON(ExtensionFile, binary, size, uses, missing_symbols, named)
GPUCHECK_JSON_ENUM(ToolKind, "c_compiler", "cpp_compiler", "c_headers", "python_headers", "nvcc",
                   "nvvm")
GPUCHECK_JSON(RuntimeTool, kind, found, path, variable, version)
GPUCHECK_JSON(Extension, package, location, module, framework, built_cuda, needs_cuda, files, tools,
              run)

GPUCHECK_JSON(LoadSample, seconds, value, clock_mhz, power_w, temperature_c, throttle_reasons)
GPUCHECK_JSON(Benchmark, device, engine, precision, mode, value, unit, datasheet,
              datasheet_computed, verified, work, shape, full_size, spread_percent, samples,
              clock_mhz, under_load, timeline, library, instruction)

GPUCHECK_JSON(WrongWord, address, expected, found, bits)
GPUCHECK_JSON(MemoryTest, device, bytes, passes, errors, seconds, free_bytes, wrong_words)
GPUCHECK_JSON_ENUM(CopyOutcome, "verified", "corrupted", "failed", "timed_out")
GPUCHECK_JSON(PeerCopy, from, to, outcome, direct, route, gb_per_second, detail)
GPUCHECK_JSON(StressRun, device, finished, after, xids)

GPUCHECK_JSON_ENUM(CheckTopic, "other", "live_proof", "convolution", "benchmark")
GPUCHECK_JSON(Skipped, check, reason, topic, device)
GPUCHECK_JSON_ENUM(FailureKind, "crashed", "timed_out", "unusable")
GPUCHECK_JSON(ProbeFailure, kind, step, file, device, detail, status, missing_symbol)
GPUCHECK_JSON(GpuUse, device, name, pci_bus_id, peak_memory_bytes, utilization_percent)
GPUCHECK_JSON(WatchedProcess, program, pid, exit_status, signal, seconds, processes, used_gpu,
              first_use_seconds, gpus, libraries)
GPUCHECK_JSON(KernelRecord, text, age_seconds, during_stress)
GPUCHECK_JSON(KernelLog, records, events)
GPUCHECK_JSON(Reading, tool, notes)
GPUCHECK_JSON_ENUM(Source, "probe", "description", "paste", "inspection")
GPUCHECK_JSON(Facts, source, host, driver, devices, toolkits, libraries, python, frameworks,
              binaries, messages, readings, failures, unmeasured, events, process, unknown_errors,
              failed_tools, unreadable, user_names, host_names, interrupted, kernel_log, stressed,
              stress_runs, memory_tests, peer_copies, extensions, projects)

}  // namespace gpucheck
