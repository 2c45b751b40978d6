#pragma once

namespace gpucheck {

/// uvx and pipx make an environment for gpucheck alone, and may put it first on PATH. This takes it
/// off again, so that checks and watched commands see the user's. Call it before starting a thread.
void leave_launcher_environment();

}  // namespace gpucheck
