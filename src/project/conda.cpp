#include <yaml.h>

#include <memory>

#include "base/escape.hpp"
#include "base/strings.hpp"
#include "knowledge/packages.hpp"
#include "project/survey.hpp"

// conda's package specifications and environment.yml.
namespace gpucheck::project {
namespace {

class YamlDocument {
 public:
  explicit YamlDocument(const SourceFile& file) {
    // LibYAML's time grows with the square of the depth.
    constexpr std::ptrdiff_t most_brackets = 5000;
    if (std::ranges::count(file.text(), '[') + std::ranges::count(file.text(), '{') > most_brackets)
      file.refuse(1, "this has too many brackets for a conda environment");
    std::vector<yaml_char_t> text;
    for (int number = 1; number <= file.line_count(); ++number) {
      const std::string_view line = file.line(number);
      if (!trim(line).starts_with('#') && !line.starts_with("```")) {
        if (!is_utf8(line)) file.refuse(number, "this is not UTF-8; save the file as UTF-8");
        text.insert(text.end(), line.begin(), line.end());
      }
      text.push_back('\n');
    }
    if (text.empty()) text.push_back('\n');  // LibYAML refuses a null pointer.
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner(&parser,
                                                                         yaml_parser_delete);
    yaml_parser_set_input_string(&parser, text.data(), text.size());
    if (yaml_parser_load(&parser, &document_) == 0) {
      file.refuse(
          static_cast<int>(parser.problem_mark.line) + 1,
          fmt::format("this is not YAML: {}", parser.problem != nullptr ? parser.problem : ""));
    }
  }
  ~YamlDocument() { yaml_document_delete(&document_); }
  YamlDocument(const YamlDocument&) = delete;
  YamlDocument& operator=(const YamlDocument&) = delete;

  [[nodiscard]] const yaml_node_t* root() { return yaml_document_get_root_node(&document_); }

  [[nodiscard]] static std::string text_of(const yaml_node_t* node) {
    if (node->type != YAML_SCALAR_NODE) return {};
    return {node->data.scalar.value, node->data.scalar.value + node->data.scalar.length};
  }

  /// What a mapping has under `key`, if anything.
  [[nodiscard]] const yaml_node_t* member(const yaml_node_t* mapping, std::string_view key) {
    if (mapping == nullptr || mapping->type != YAML_MAPPING_NODE) return nullptr;
    const auto& pairs = mapping->data.mapping.pairs;
    for (const yaml_node_pair_t* pair = pairs.start; pair != pairs.top; ++pair) {
      if (text_of(node(pair->key)) == key) return node(pair->value);
    }
    return nullptr;
  }

  /// The same, if that is a list.
  [[nodiscard]] std::optional<std::vector<const yaml_node_t*>> list(const yaml_node_t* mapping,
                                                                    std::string_view key) {
    const yaml_node_t* value = member(mapping, key);
    if (value == nullptr || value->type != YAML_SEQUENCE_NODE) return std::nullopt;
    std::vector<const yaml_node_t*> items;
    const auto& range = value->data.sequence.items;
    for (const int* item = range.start; item != range.top; ++item) items.push_back(node(*item));
    return items;
  }

 private:
  const yaml_node_t* node(int index) { return yaml_document_get_node(&document_, index); }

  yaml_document_t document_{};
};

/// conda's "=2.5", and a bare "2.5", are pip's "==2.5.*".
std::string pip_versions(const std::string& versions) {
  std::vector<std::string> clauses;
  for (std::string clause : split(split(versions, '|').back(), ',')) {
    const bool is_limit = clause.find_first_of("<>!~") != std::string::npos;
    const bool by_prefix = !is_limit && (!clause.starts_with("==") || clause.ends_with('*'));
    while (clause.ends_with('*') || clause.ends_with('.')) clause.pop_back();
    if (by_prefix) std::erase(clause, '=');
    if (clause.find_first_not_of("<>=!~") == std::string::npos) continue;
    clauses.push_back(by_prefix ? "==" + clause + ".*" : clause);
  }
  return join(clauses, ",");
}

/// conda-forge's pytorch-gpu is its pytorch, with a build for CUDA.
void name_variant(Request& request, const FrameworkTables& tables) {
  for (const std::string_view variant : {"-gpu", "-cpu"}) {
    if (!request.name.ends_with(variant)) continue;
    const std::string stem = request.name.substr(0, request.name.size() - variant.size());
    if (!includes_by(tables.kinds, stem, &FrameworkKind::conda)) continue;
    request.name = stem;
    request.line.style = LineStyle::fixed;
    if (!request.build) request.build = variant.substr(1);
  }
}

int number_of(const yaml_node_t* node) { return static_cast<int>(node->start_mark.line) + 1; }

}  // namespace

void add_conda_spec(Survey& survey, std::string_view text, ProjectLine line) {
  text = trim(text_after(text, "::").value_or(text));
  const std::string_view name = text.substr(0, text.find_first_of(" <>=!~["));
  std::string versions;
  std::string build;
  for (const std::string& word : words(text.substr(name.size(), text.find('[') - name.size()))) {
    const bool continues = versions.empty() ||
                           contains("<>=!~,|", versions.substr(versions.size() - 1)) ||
                           contains("<>=!~,|", word.substr(0, 1));
    (continues ? versions : build) += word;
  }
  const std::size_t last = versions.rfind('=');
  if (last != std::string::npos && last > 0 && !contains("<>=!~,|", versions.substr(last - 1, 1))) {
    build = versions.substr(last + 1);
    versions.resize(last);
  }
  Request request{.name = normalise_package_name(name),
                  .versions = pip_versions(versions),
                  .line = std::move(line)};
  std::erase(build, '*');
  if (!build.empty()) request.build = build;
  if (request.name == "python") {
    const auto release = pinned_release({.versions = request.versions});
    return release ? survey.use_python(*release, false) : survey.limit_python(request.versions);
  }
  name_variant(request, survey.tables.frameworks);
  survey.add(std::move(request));
}

std::string read_conda_environment(Survey& survey, const SourceFile& file) {
  YamlDocument document(file);
  const auto items = document.list(document.root(), "dependencies");
  if (!items) file.refuse(1, "this is not a conda environment: it has no list of dependencies");
  survey.begin_batch(Installer::conda);
  std::vector<const yaml_node_t*> for_pip;
  for (const yaml_node_t* item : *items) {
    if (auto list = document.list(item, "pip")) append(for_pip, std::move(*list));
    const std::string text = YamlDocument::text_of(item);
    const bool has_own_line = trim(file.line(number_of(item))).starts_with('-');
    add_conda_spec(
        survey, text,
        file.part(number_of(item), text, has_own_line ? LineStyle::own_line : LineStyle::fixed));
  }
  survey.begin_batch(Installer::pip);
  for (const yaml_node_t* item : for_pip)
    read_requirement_line(survey, file, number_of(item), YamlDocument::text_of(item));
  const yaml_node_t* name = document.member(document.root(), "name");
  return name != nullptr ? YamlDocument::text_of(name) : "";
}

}  // namespace gpucheck::project
