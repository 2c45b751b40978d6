#include "support/archive_builder.hpp"

#include <fmt/format.h>
#include <minizip/zip.h>
#include <zlib.h>

#include "os/files.hpp"
#include "support/temp_dir.hpp"

namespace gpucheck::test {

std::string build_zip(const std::map<std::string, std::string>& members) {
  const TempDir folder;
  const std::string path = folder.path("a.zip");
  zipFile zip = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, bytes] : members) {
    zipOpenNewFileInZip(zip, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, 1);
    zipWriteInFileInZip(zip, bytes.data(), static_cast<unsigned>(bytes.size()));
    zipCloseFileInZip(zip);
  }
  zipClose(zip, nullptr);
  return os::read_input(path, 1024 * os::mebibyte);
}

std::string build_static_library(const std::string& member) {
  return fmt::format("!<arch>\n{:<48}{:<10}`\n{}", "k.o/", member.size(), member);
}

std::string gzipped(const std::string& text) {
  const TempDir folder;
  const std::string path = folder.path("a.gz");
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return os::read_input(path, 1024 * os::mebibyte);
}

std::string as_utf16(const std::u16string& text, bool little) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + text) {
    bytes += static_cast<char>(little ? unit % 256 : unit / 256);
    bytes += static_cast<char>(little ? unit / 256 : unit % 256);
  }
  return bytes;
}

}  // namespace gpucheck::test
