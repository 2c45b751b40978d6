#include "support/pe_builder.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "gpucheck/version.hpp"

namespace gpucheck::test {
namespace {

constexpr std::size_t pe_page = 0x1000;
constexpr std::size_t pe_block = 0x200;
constexpr std::size_t pe_headers_size = 0x400;

template <class Value>
std::string pe_words(std::initializer_list<std::size_t> values) {
  std::string bytes;
  for (const std::size_t value : values) {
    const auto word = static_cast<Value>(value);
    bytes.append(sizeof word, '\0');
    std::memcpy(&bytes[bytes.size() - sizeof word], &word, sizeof word);
  }
  return bytes;
}
constexpr auto words16 = pe_words<std::uint16_t>;
constexpr auto words32 = pe_words<std::uint32_t>;
constexpr auto words64 = pe_words<std::uint64_t>;

std::size_t rounded_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

std::string padded_to(std::string bytes, std::size_t unit) {
  bytes.resize(rounded_up(bytes.size(), unit));
  return bytes;
}

std::string utf16(const std::string& text) {
  std::string wide;
  for (const char letter : text + '\0') wide += {letter, '\0'};
  return wide;
}

std::string version_block(const std::string& key, const std::string& value, bool is_text,
                          const std::string& children = "") {
  const std::string rest =
      padded_to(std::string(6, '\0') + utf16(key), 4).substr(6) + padded_to(value, 4) + children;
  return words16({6 + rest.size(), value.size() / (is_text ? 2 : 1), is_text ? 1U : 0U}) + rest;
}

/// The first section, which holds all the tables.
class PeTables {
 public:
  explicit PeTables(const PeSpec& spec) {
    add_exports(spec.exports);
    auto imports = std::vector<std::pair<std::string, std::vector<std::string>>>();
    for (const std::string& dll : spec.needed) imports.push_back({dll, {"present"}});
    imports.insert(imports.end(), spec.imports.begin(), spec.imports.end());
    std::string table;
    for (const auto& [dll, symbols] : imports) {
      std::string list;
      for (const std::string& symbol : symbols) list += words64({add(words16({0}) + symbol)});
      list += words64({0});
      table += words32({add(list), 0, 0, add(dll), add(list)});
    }
    if (!table.empty()) add_table(1, table + std::string(20, '\0'));
    table.clear();
    for (const std::string& dll : spec.delay_loaded)
      table +=
          words32({1, add(dll), add(words64({0})), add(words64({0})), add(words64({0})), 0, 0, 0});
    if (!table.empty()) add_table(13, table + std::string(32, '\0'));
    if (!spec.file_version.empty()) add_version(spec);
  }

  std::string bytes;
  std::array<std::pair<std::size_t, std::size_t>, 16> directory{};

 private:
  std::size_t add(const std::string& piece) {
    const std::size_t address = pe_page + bytes.size();
    bytes += padded_to(piece + '\0', 8);
    return address;
  }

  void add_table(std::size_t index, const std::string& table) {
    directory.at(index) = {add(table), table.size()};
  }

  void add_exports(std::vector<std::string> symbols) {
    symbols.emplace_back("present");
    std::ranges::sort(symbols);
    std::string addresses;
    std::string names;
    std::string ordinals;
    for (const std::string& symbol : symbols) {
      ordinals += words16({names.size() / 4});
      names += words32({add(symbol)});
      addresses += words32({pe_page});
    }
    add_table(0, words32({0, 0, 0, add("generated.dll"), 1, symbols.size(), symbols.size(),
                          add(addresses), add(names), add(ordinals)}));
  }

  void add_version(const PeSpec& spec) {
    const Version number = Version::parse(spec.file_version).value();
    const auto part = [&](std::size_t index) {
      return static_cast<std::size_t>(number.part(index));
    };
    const std::string fixed = words32({0xfeef04bd, 0x10000}) +
                              words16({part(1), part(0), part(3), part(2)}) + std::string(36, '\0');
    const std::string texts = version_block(
        "040904b0", "", true, version_block("FileDescription", utf16(spec.description), true));
    const std::string resource = version_block("VS_VERSION_INFO", fixed, false,
                                               version_block("StringFileInfo", "", true, texts));
    const auto folder = [](std::size_t id, std::size_t target) {
      return words32({0, 0, 0, 0x10000, id, target});
    };
    add_table(2, folder(16, 0x80000018) + folder(1, 0x80000030) + folder(0x409, 0x48) +
                     words32({add(resource), resource.size(), 0, 0}));
  }
};

}  // namespace

std::string build_pe(const PeSpec& spec) {
  const PeTables tables(spec);
  std::vector<std::pair<std::string, std::string>> sections{{".data", tables.bytes}};
  sections.insert(sections.end(), spec.sections.begin(), spec.sections.end());
  std::string headers;
  std::string body;
  std::size_t address = pe_page;
  for (const auto& [name, bytes] : sections) {
    constexpr std::size_t writable_data = 0xc0000040;
    headers +=
        padded_to(name, 8) + words32({bytes.size(), address, rounded_up(bytes.size(), pe_block),
                                      pe_headers_size + body.size(), 0, 0, 0, writable_data});
    body += padded_to(bytes, pe_block);
    address += rounded_up(bytes.size(), pe_page);
  }

  // It claims to have code, since a file without any is loaded on every processor.
  const bool small = spec.is_32_bit;
  std::string optional =
      words16({small ? 0x10bU : 0x20bU, 14 + (static_cast<std::size_t>(spec.linker_minor) << 8U)}) +
      words32({pe_block, 0, 0, 0, 0}) +
      (small ? words32({0, 0x10000000}) : words64({0x180000000})) + words32({pe_page, pe_block}) +
      words16({6, 0, 0, 0, 6, 0}) + words32({0, address, pe_headers_size, 0}) +
      words16({3, 0x140}) + (small ? words32 : words64)({0x100000, pe_page, 0x100000, pe_page}) +
      words32({0, 16});
  for (const auto& [start, size] : tables.directory) optional += words32({start, size});
  const std::string start = padded_to("MZ", 0x3c) + words32({0x40, 0x4550}) +
                            words16({small ? 0x14cU : 0x8664U, sections.size()}) +
                            words32({0, 0, 0}) +
                            words16({optional.size(), spec.executable ? 0x22U : 0x2022U});
  return padded_to(start + optional + headers, pe_headers_size) + body;
}

}  // namespace gpucheck::test
