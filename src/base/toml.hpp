#pragma once

// toml++ asserts some things of its input, such as that a key follows "[", which it then checks and
// reports. The assertions would abort, and under NDEBUG they become assumptions for the optimiser.
#define TOML_ASSERT(condition) static_cast<void>(0)
#pragma push_macro("NDEBUG")
#undef NDEBUG
#include <toml++/toml.h>  // IWYU pragma: export
#pragma pop_macro("NDEBUG")
