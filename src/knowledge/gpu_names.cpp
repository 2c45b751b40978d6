#include "knowledge/gpu_names.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace gpucheck {
namespace {

using Words = std::vector<std::string>;
using namespace std::string_view_literals;

constexpr std::size_t longest_name = 200;
constexpr std::size_t most_suggestions = 8;
constexpr std::string_view digits = "0123456789";

// Words about the maker, the board or its memory, which never change the chip.
constexpr std::array filler{
    "nvidia"sv,   "corporation"sv, "gpu"sv,       "graphics"sv,   "card"sv,      "generation"sv,
    "gen"sv,      "edition"sv,     "laptop"sv,    "mobile"sv,     "notebook"sv,  "desktop"sv,
    "with"sv,     "max"sv,         "q"sv,         "maxq"sv,       "design"sv,    "workstation"sv,
    "server"sv,   "embedded"sv,    "pcie"sv,      "pci"sv,        "e"sv,         "nvlink"sv,
    "dgxs"sv,     "dgx"sv,         "hgx"sv,       "fhhl"sv,       "ls"sv,        "ac"sv,
    "cnx"sv,      "active"sv,      "grid"sv,      "nvgpu"sv,      "developer"sv, "dev"sv,
    "devkit"sv,   "kit"sv,         "module"sv,    "industrial"sv, "founders"sv,  "fe"sv,
    "oc"sv,       "lhr"sv,         "gaming"sv,    "asus"sv,       "msi"sv,       "evga"sv,
    "gigabyte"sv, "zotac"sv,       "pny"sv,       "rog"sv,        "strix"sv,     "tuf"sv,
    "tensor"sv,   "core"sv,        "superchip"sv, "vram"sv,       "oem"sv,       "mac"sv,
    "le"sv,       "refresh"sv,     "lite"sv,      "hash"sv,       "rate"sv};
constexpr std::array filler_prefixes{"sxm"sv, "hbm"sv, "nvl"sv, "gddr"sv, "ddr"sv};
// What follows the number in a memory size or a vGPU profile: 80GB, 24Q.
constexpr std::array size_units{"gb"sv, "gib"sv, "g"sv, "q"sv, "c"sv};
constexpr std::array glued_prefixes{"geforce"sv, "quadro"sv, "tesla"sv, "titan"sv,
                                    "rtx"sv,     "gtx"sv,    "gt"sv,    "pro"sv};
constexpr std::array glued_suffixes{"super"sv, "ti"sv, "ada"sv};
constexpr std::array named_models{"titan"sv, "nano"sv, "xavier"sv, "orin"sv, "thor"sv, "spark"sv};
// Leaving one of these out does not make a name less exact. Leaving out "Quadro" does.
constexpr std::array implied_brands{"geforce"sv, "tesla"sv, "jetson"sv};

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of(digits) == std::string_view::npos;
}

bool is_filler(std::string_view word) {
  const std::size_t unit = word.find_first_not_of(digits);
  const bool size = unit != 0 && unit != std::string_view::npos && unit <= 3 &&
                    includes(size_units, word.substr(unit));
  return size || includes(filler, word) ||
         std::ranges::any_of(filler_prefixes, [&](auto start) { return word.starts_with(start); });
}

void add_unglued(Words& result, std::string_view word) {
  for (const std::string_view prefix : glued_prefixes) {
    if (word.size() <= prefix.size() || !word.starts_with(prefix) || word == "gtx") continue;
    result.emplace_back(prefix);
    word.remove_prefix(prefix.size());
  }
  Words suffixes;
  for (const std::string_view suffix : glued_suffixes) {
    if (!has_digit(word) || !word.ends_with(suffix)) continue;
    suffixes.emplace(suffixes.begin(), suffix);
    word.remove_suffix(suffix.size());
  }
  if (word.size() == 5 && word.ends_with("90d")) {
    suffixes.emplace_back("d");
    word.remove_suffix(1);
  }
  const std::string previous = result.empty() ? "" : result.back();
  // "MX 150", "A 100", "960 M" and "80 GB" are each one word.
  const bool continues =
      (is_number(word) && (previous == "mx" || (previous.size() == 1 && !has_digit(previous)))) ||
      (is_number(previous) && (word == "m" || (word == "gb" && previous.size() <= 3)));
  if (continues) {
    result.back() += word;
  } else {
    result.emplace_back(word);
  }
  result.insert(result.end(), suffixes.begin(), suffixes.end());
}

Words model_words(std::string_view name) {
  Words result = gpu_name_words(name);
  for (const char* tail : {"mig", "rev"})
    result.erase(std::ranges::find(result, tail), result.end());
  std::erase_if(result, is_filler);
  return result;
}

struct Query {
  Words words;
  bool cut_short = false;  ///< More words may have followed.
  bool mid_word = false;   ///< The last word may be only the start of one.
};

bool fits(const Query& query, const Words& product, const std::string& family) {
  return std::ranges::all_of(query.words, [&](const std::string& word) {
    const bool partial = query.mid_word && &word == &query.words.back();
    return word == family || std::ranges::any_of(product, [&](const std::string& known) {
             return partial ? known.starts_with(word) : known == word;
           });
  });
}

std::vector<NamedGpu> products_for(const std::vector<GpuFamily>& families, const Query& query) {
  std::vector<NamedGpu> exact;
  std::vector<NamedGpu> longer;
  for (const GpuFamily& row : families) {
    const std::string family = lower(row.family);
    for (const std::string& name : row.names) {
      const Words product = model_words(name);
      if (!fits(query, product, family)) continue;
      const bool whole =
          !query.cut_short && std::ranges::all_of(product, [&](const std::string& word) {
            return includes(query.words, word) || includes(implied_brands, word);
          });
      (whole ? exact : longer).push_back({name, row.compute_capability});
    }
  }
  return exact.empty() ? longer : exact;
}

/// Until Pascal, a laptop part had an M after its number and often another chip.
std::vector<NamedGpu> laptop_products(const std::vector<GpuFamily>& families, Query query) {
  const auto model = std::ranges::find_if(query.words, has_digit);
  if (model == query.words.end()) return {};
  *model += 'm';
  return products_for(families, query);
}

std::size_t likeness(const Words& typed, const Words& product) {
  std::size_t score = 0;
  for (const std::string& word : typed) {
    std::size_t best = 0;
    for (const std::string& known : product) {
      const auto shared =
          static_cast<std::size_t>(std::ranges::mismatch(word, known).in1 - word.begin());
      const std::size_t weight = has_digit(word) ? 2 : 1;
      // Swapped digits are the commonest slip: 4900 for 4090.
      const bool swapped = is_number(word) && word != known && shared > 0 &&
                           std::ranges::is_permutation(word, known);
      if (swapped) best = std::max(best, weight * word.size() - 1);
      if (shared >= 2) best = std::max(best, weight * shared + (word == known ? 1 : 0));
    }
    score += best;
  }
  return score;
}

std::vector<NamedGpu> nearest(const std::vector<GpuFamily>& families, const Words& typed) {
  std::vector<NamedGpu> best;
  std::size_t best_score = 3;
  for (const GpuFamily& row : families) {
    for (const std::string& name : row.names) {
      const std::size_t score = likeness(typed, model_words(name));
      if (score > best_score) best.clear();
      best_score = std::max(best_score, score);
      if (score == best_score) best.push_back({name, row.compute_capability});
    }
  }
  if (best.size() > most_suggestions) best.erase(best.begin(), best.end() - most_suggestions);
  return best;
}

/// lspci puts the product in brackets, after the chip.
std::string_view product_part(std::string_view name) {
  const auto inside = text_after(name, "[");
  return trim(inside ? inside->substr(0, inside->find(']')) : name);
}

}  // namespace

std::vector<std::string> gpu_name_words(std::string_view name) {
  std::string text = lower(name.substr(0, longest_name));
  std::ranges::replace_if(
      text, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, ' ');
  Words result;
  for (const std::string& word : words(text)) add_unglued(result, word);
  return result;
}

GpuLookup look_up_gpu(const std::vector<GpuFamily>& families, std::string_view name) {
  name = product_part(name);
  Query query{.words = model_words(name), .cut_short = name.ends_with("...")};
  if (query.words.empty()) return {};

  GpuLookup found;
  const Words typed = gpu_name_words(name);
  query.mid_word = query.cut_short && !name.ends_with(" ...") && typed.back() == query.words.back();
  if (includes(typed, "laptop") || includes(typed, "mobile") || includes(typed, "notebook")) {
    found.candidates = laptop_products(families, query);
  }
  if (found.candidates.empty()) found.candidates = products_for(families, query);
  if (found.candidates.empty() && query.mid_word && !has_digit(query.words.back())) {
    query.words.pop_back();
    query.mid_word = false;
    found.candidates = products_for(families, query);
  }
  if (found.candidates.empty()) return {.candidates = nearest(families, query.words)};

  found.recognised = true;
  const Version& first = found.candidates.front().compute_capability;
  const bool names_a_model = std::ranges::any_of(query.words, [](const std::string& word) {
    return has_digit(word) || includes(named_models, word);
  });
  const bool agree = std::ranges::all_of(
      found.candidates, [&](const NamedGpu& gpu) { return gpu.compute_capability == first; });
  if (names_a_model && agree) found.compute_capability = first;
  return found;
}

}  // namespace gpucheck
