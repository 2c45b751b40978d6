#pragma once

#include <string_view>

#include "binary/image.hpp"

namespace gpucheck::binary {

/// Takes any bytes. Reads at most 4,096 needed libraries.
[[nodiscard]] Image parse_elf(std::string_view bytes);

}  // namespace gpucheck::binary
