#include "probe/watch/watcher.hpp"

#include <array>
#include <thread>
#include <utility>

#include "base/path.hpp"
#include "base/strings.hpp"
#include "model/library_names.hpp"
#include "probe/python.hpp"

namespace gpucheck {
namespace {

using std::chrono::milliseconds;

// Making a CUDA context, using it and ending it takes longer than this.
constexpr milliseconds shortest_use{200};
// A process that ends after this long out of sight may have used a GPU meanwhile. So may one that
// loads the driver and lives no longer: a small program holds its context for only an instant.
constexpr milliseconds longest_gap{1000};
// A context may follow this soon after the driver is loaded, or starts a thread.
constexpr milliseconds context_expected{500};
constexpr milliseconds tick_before_use{20};
constexpr milliseconds tick_after_use{100};
constexpr int time_per_time_spent = 100;
constexpr std::size_t most_libraries = 256;

// These ask a service or another machine to run the work.
constexpr std::array clients{"docker",  "docker-compose", "podman-remote",
                             "nerdctl", "kubectl",        "ssh",
                             "srun",    "sbatch",         "qsub",
                             "bsub",    "systemd-run",    "ollama",
                             "ray",     "tmux",           "screen",
                             "ctr",     "crictl",         "oc",
                             "lxc",     "incus",          "wsl"};

bool is_client(const std::string& name) {
  return includes(clients, os::on_windows ? lower(name.substr(0, name.rfind('.'))) : name);
}

}  // namespace

bool MainProcess::is_python() const { return named_like_python(start.executable); }

Watcher::Watcher(int pid, bool launched, milliseconds timeout)
    : launched_(launched), timeout_(timeout), tree_(pid, launched) {
  result_.process.pid = pid;
  if (!os::process_state(os::own_process_id())) note_doubt("/proc cannot be read");
}

std::chrono::microseconds Watcher::sample() {
  const auto began = Clock::now();
  tree_.refresh();
  doubt_after(began - std::exchange(last_sample_, began));
  forget_the_ended();
  const auto listing = Clock::now() - began;
  for (const auto& [pid, state] : tree_.members()) look_at(pid, state, seen_[pid]);
  ask_nvml();
  const Clock::duration tick = result_.process.used_gpu ? tick_after_use : tick_before_use;
  const Clock::duration longest = result_.process.used_gpu ? milliseconds(1000) : shortest_use / 2;
  return std::chrono::duration_cast<std::chrono::microseconds>(
      std::clamp(listing * time_per_time_spent, tick, longest));
}

void Watcher::look_at(int pid, const os::ProcessState& state, Seen& seen) {
  const auto began = Clock::now();
  if (std::exchange(seen.threads, state.threads) < state.threads && seen.traces.driver)
    seen.eager_until = began + context_expected;
  // A process that is ending has no memory left to read.
  if (state.address_bytes == seen.address_bytes || state.address_bytes == 0) {
    seen.known_until = began;
    return;
  }
  const bool eager = began < seen.eager_until && !result_.process.used_gpu;
  if (began < seen.next_look && !eager) return;
  auto mapped = os::mapped_files(pid);
  if (!mapped) {
    const auto now = os::process_state(pid);
    if (!now || now->zombie || now->address_bytes == 0) return;
    note_doubt(fmt::format("process {} may not be read by this user", pid));
    seen.traces.driver = true;  // So that NVML is asked about it.
  } else {
    const bool had_driver = std::exchange(seen.traces, gpu_traces(*mapped)).driver;
    if (seen.traces.driver && !had_driver) seen.eager_until = began + context_expected;
    if (seen.traces.other_maker) note_doubt("it used a GPU, but not through NVIDIA's devices");
    if (seen.traces.context) note_use();
    consider_for_main(pid, seen.traces, std::move(*mapped));
  }
  seen.address_bytes = state.address_bytes;
  seen.known_until = Clock::now();
  const Clock::duration longest = result_.process.used_gpu ? milliseconds(5000) : shortest_use;
  seen.next_look = began + std::min((seen.known_until - began) * time_per_time_spent, longest);
}

void Watcher::consider_for_main(int pid, const GpuTraces& traces, std::vector<std::string> mapped) {
  // Windows lists nothing but code.
  if (!os::on_windows)
    std::erase_if(mapped, [](const std::string& path) { return !contains(path, ".so"); });
  bool has_cuda = false;
  for (const std::string& path : mapped) {
    if (!is_cuda_library(path)) continue;
    has_cuda = true;
    if (result_.process.libraries.size() < most_libraries)
      add_once(result_.process.libraries, path);
  }
  const std::string executable = os::process_executable(pid);
  if (is_client(file_name(executable))) {
    note_doubt(
        file_name(executable) +
        " hands its work to a process that is not its descendant; put gpucheck run inside it");
  }
  MainProcess& main = result_.main;
  const Rank rank{traces.context, traces.driver, has_cuda, named_like_python(executable),
                  mapped.size()};
  const bool same_program = pid == main_pid_ && executable == main.start.executable;
  const bool replaced_itself = pid == main_pid_ && !same_program && !std::get<2>(main_rank_);
  if (executable.empty() || (rank < main_rank_ && !replaced_itself)) return;
  // A program that sets its title overwrites its arguments and variables, so the first are kept.
  os::ProcessStart start = os::process_start(pid);
  const bool foreign = !os::shares_user_and_files(pid);
  if (os::process_executable(pid) != executable) return;  // It has just ended, or become another.
  main.foreign = foreign;
  if (!same_program || start.environment.size() >= main.start.environment.size())
    main.start = std::move(start);
  main.mapped = std::move(mapped);
  main_pid_ = pid;
  main_rank_ = rank;
}

// gpucheck may have been stopped, or starved of processor time.
void Watcher::doubt_after(Clock::duration blind) {
  if (blind <= shortest_use) return;
  const bool missed_an_ending = std::ranges::any_of(seen_, [&](const auto& entry) {
    const auto member = tree_.members().find(entry.first);
    return entry.second.traces.driver &&
           (member == tree_.members().end() || member->second.address_bytes == 0);
  });
  if (missed_an_ending || (launched_ && blind > longest_gap && tree_.saw_new_ids())) {
    note_doubt(fmt::format("gpucheck was kept from sampling it for {:.1f} s",
                           std::chrono::duration<double>(blind).count()));
  }
}

void Watcher::forget_the_ended() {
  const auto now = Clock::now();
  std::erase_if(seen_, [&](const auto& entry) {
    const auto& [pid, seen] = entry;
    if (tree_.members().contains(pid)) return false;
    if (seen.traces.driver && now - seen.first < longest_gap) {
      note_doubt(fmt::format("process {} loaded the driver, but was too brief to sample", pid));
    } else if (now - seen.known_until > longest_gap) {
      note_doubt(fmt::format("process {} ended while gpucheck was kept from sampling it", pid));
    }
    return true;
  });
}

void Watcher::ask_nvml() {
  std::map<int, GpuTraces> ours;
  bool due = !launched_ || sampler_;
  for (const auto& [pid, seen] : seen_) {
    if (!seen.traces.driver) continue;
    ours[pid] = seen.traces;
    // Starting NVML beside cuInit slows it, so it waits for a context or for a longer program.
    due = due || seen.traces.context || Clock::now() - seen.first > milliseconds(500);
  }
  if (ours.empty() || !due) return;
  if (!sampler_) sampler_.emplace(timeout_);
  const auto gpus = sampler_->take();
  if (!gpus) return;
  nvml_samples_ += launched_ ? 0 : 1;
  if (usage_.add(*gpus, ours)) note_use();
}

bool Watcher::has_figures() const {
  constexpr int enough = 4;
  return !sampler_ || sampler_->gave_up() || nvml_samples_ >= enough;
}

void Watcher::note_use() {
  WatchedProcess& process = result_.process;
  if (!process.used_gpu && launched_)
    process.first_use_seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  process.used_gpu = true;
}

void Watcher::note_doubt(std::string doubt) {
  if (!result_.doubt) result_.doubt = std::move(doubt);
}

Observation Watcher::finish() {
  WatchedProcess& process = result_.process;
  const auto watched = Clock::now() - start_;
  process.seconds = std::chrono::duration<double>(watched).count();
  if (launched_) {
    // Helpers, such as Python's resource tracker, end a moment after their parent.
    const auto give_up = Clock::now() + shortest_use;
    for (sample(); !process.used_gpu && !tree_.members().empty() && Clock::now() < give_up;
         sample()) {
      std::this_thread::sleep_for(tick_before_use);
    }
    if (!tree_.members().empty())
      result_.doubt = "it left processes running, which may yet use one";
    if (watched < shortest_use) note_doubt("it was too brief to sample");
  }
  std::ranges::sort(process.libraries);
  process.processes = tree_.seen();
  process.gpus = usage_.uses();
  return result_;
}

}  // namespace gpucheck
