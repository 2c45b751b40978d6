#include "knowledge/pins.hpp"

#include <algorithm>
#include <cctype>

#include "base/strings.hpp"
#include "knowledge/packages.hpp"

namespace gpucheck {
namespace {

constexpr std::string_view relation_letters = "<>=!~";

bool ordered(std::string_view relation, const Version& left, const Version& right) {
  if (relation == ">=") return left >= right;
  if (relation == "<=") return left <= right;
  if (relation == ">") return left > right;
  return relation == "<" ? left < right : true;
}

bool clause_allows(std::string_view clause, const Version& version) {
  const std::string_view relation = clause.substr(0, clause.find_first_not_of(relation_letters));
  const auto bound = Version::parse_prefix(trim(clause.substr(relation.size())));
  if (!bound) return true;
  const auto starts_with = [&](const Version& start) {
    return version.first(start.size()) == start;
  };
  const bool equal = clause.ends_with('*') ? starts_with(*bound) : version == *bound;
  if (relation.starts_with('=')) return equal;
  if (relation == "!=") return !equal;
  if (relation == "~=") return version >= *bound && starts_with(bound->first(bound->size() - 1));
  return ordered(relation, version, *bound);
}

class MarkerReader {
 public:
  MarkerReader(std::string_view text, const MarkerValues& values) : rest_(text), values_(values) {}

  bool any_of(int depth = 0) {
    bool result = all_of(depth);
    while (take("or")) result = all_of(depth) || result;
    return result;
  }

 private:
  static constexpr int max_depth = 20;

  bool all_of(int depth) {
    bool result = comparison(depth);
    while (take("and")) result = comparison(depth) && result;
    return result;
  }

  bool comparison(int depth) {
    if (depth < max_depth && take("(")) {
      const bool result = any_of(depth + 1);
      return take(")") && result;
    }
    const auto left = operand();
    const bool negated = take("not");
    const std::string_view relation = take("in") ? "in" : take_any(relation_letters);
    const auto right = operand();
    if (!left || !right) return false;
    if (relation == "in") return contains(*right, *left) != negated;
    const auto version = Version::parse(*left);
    if (version) return clause_allows(fmt::format("{}{}", relation, *right), *version);
    // Several extras can be on at once.
    const bool equal = includes(split(*left, ','), *right) || includes(split(*right, ','), *left);
    return equal == (relation != "!=");
  }

  std::optional<std::string> operand() {
    for (const char* quote : {"\"", "'"}) {
      if (!take(quote)) continue;
      const std::string_view text = rest_.substr(0, rest_.find(quote));
      rest_.remove_prefix(std::min(rest_.size(), text.size() + 1));
      return std::string(text);
    }
    const auto found = values_.find(take_any("abcdefghijklmnopqrstuvwxyz_"));
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }

  bool take(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_any(std::string_view letters) {
    rest_ = trim(rest_);
    const std::string_view word = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(word.size());
    return word;
  }

  std::string_view rest_;
  const MarkerValues& values_;
};

}  // namespace

bool marker_holds(std::string_view marker, const MarkerValues& values) {
  return trim(marker).empty() || MarkerReader(marker, values).any_of();
}

Pin parse_wheel_requirement(std::string_view text) {
  text = trim(text.substr(0, text.find(';')));
  const std::string_view name = text.substr(0, text.find_first_of(" [(@<>=!~"));
  std::string versions(text_after(text, "]").value_or(text.substr(name.size())));
  std::erase_if(versions, [](char letter) { return contains(" ()", {&letter, 1}); });
  if (versions.starts_with('@')) versions.clear();
  return {.on = normalise_package_name(name), .versions = std::move(versions)};
}

Pin parse_conda_requirement(std::string_view text) {
  auto parts = words(text);
  parts.resize(2);
  std::string& versions = parts[1];
  if (versions == "*" || contains(versions, "|")) versions.clear();
  if (Version::parse_prefix(versions)) versions.insert(0, "==");
  return {.on = normalise_package_name(parts[0]), .versions = std::move(versions)};
}

bool allows(const Pin& pin, const Version& version) {
  return std::ranges::all_of(split(pin.versions, ','), [&](const std::string& clause) {
    return clause_allows(clause, version);
  });
}

std::optional<Version> pinned_release(const Pin& pin) { return version_after(pin.versions, "=="); }

std::string describe(const Pin& pin) {
  return fmt::format("{} requires {}{}", pin.by, pin.on, pin.versions);
}

std::vector<const Pin*> pins_on(const std::optional<PythonEnvironment>& python,
                                const std::vector<std::string>& names) {
  std::vector<const Pin*> found;
  if (!python) return found;
  for (const Pin& pin : python->pins) {
    if (matches_any(names, pin.on)) found.push_back(&pin);
  }
  return found;
}

}  // namespace gpucheck
