#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/strings.hpp"
#include "binary/load_simulation.hpp"
#include "binary/missing_symbols.hpp"
#include "support/elf_builder.hpp"
#include "support/paths.hpp"
#include "support/run.hpp"

// The predictions are compared with what glibc's loader really does.
namespace gpucheck::test {
namespace {

using binary::LoadSimulation;
using Paths = std::vector<std::string>;

constexpr unsigned folder_count = 4;
constexpr unsigned name_count = 5;

// Copies of a few libraries, spread over a few folders, with every kind of search path.
class Tree {
 public:
  explicit Tree(unsigned seed) : random_(seed) {
    for (unsigned folder = 0; folder < folder_count; ++folder) {
      dir.directory(fmt::format("d{}", folder));
      for (unsigned name = 0; name < name_count; ++name) {
        if (chance(65)) add_copy(fmt::format("d{}", folder), name);
        if (chance(4)) add_copy(fmt::format("d{}/glibc-hwcaps/x86-64-v2", folder), name);
      }
    }
    environment.preload.clear();
    environment.library_path.clear();
    if (chance(60)) environment.library_path = split(search_path(), ':');
    if (chance(15)) environment.preload = {dir.path(fmt::format("d2/{}", any_name()))};
    if (chance(10)) environment.preload.push_back(any_name());
  }

  bool chance(unsigned percent) { return random_() % 100 < percent; }
  std::string any_name() { return fmt::format("libgen{}.so.1", random_() % name_count); }

  ElfSpec any_spec() {
    ElfSpec spec;
    for (auto count = random_() % 3; count > 0; --count) spec.needed.push_back(any_name());
    if (chance(45)) spec.rpath = search_path();
    if (chance(35)) spec.runpath = search_path();
    return spec;
  }

  [[nodiscard]] Environment variables() const {
    return {{"LD_LIBRARY_PATH", join(environment.library_path, ":")},
            {"LD_PRELOAD", join(environment.preload, ":")}};
  }

  [[nodiscard]] Paths generated(const LoadSimulation& process) const {
    Paths paths;
    for (const LoadSimulation::Object& object : process.objects()) {
      if (contains(object.path, "libgen")) paths.push_back(object.path);
    }
    return paths;
  }

  TempDir dir;
  binary::SearchEnvironment environment = binary::current_search_environment();

 private:
  std::string search_path() {
    Paths entries;
    for (auto count = 1 + random_() % 2; count > 0; --count) {
      const Paths forms{dir.path() + "/d", "$ORIGIN/../d", "${ORIGIN}/../d"};
      const std::string& form = forms[random_() % forms.size()];
      entries.push_back(chance(15) ? "$ORIGIN" : form + std::to_string(random_() % folder_count));
    }
    return join(entries, ":");
  }

  void add_copy(const std::string& folder, unsigned name) {
    const std::string path = fmt::format("{}/libgen{}.so.1", folder, name);
    ElfSpec spec = any_spec();
    spec.foreign = chance(6);
    if (chance(6)) spec.soname = any_name();
    if (chance(2)) {
      dir.write(path, std::string(200, '?'));
    } else if (chance(15)) {
      dir.link(path, write_elf(dir, "store/" + path, spec));
    } else {
      write_elf(dir, path, spec);
    }
  }

  std::mt19937 random_;
};

struct Trace {
  Paths loaded;
  std::set<std::string> missing;
};

// Its lines are "name => path (address)", "name => not found" and "path (address)".
Trace read_trace(const std::string& output) {
  Trace trace;
  for (const std::string& line : split(output, '\n')) {
    const auto parts = words(line);
    if (!contains(line, "libgen")) continue;
    if (line.ends_with("not found")) {
      trace.missing.insert(parts.front());
    } else {
      trace.loaded.push_back(parts.at(parts.size() - 2));
    }
  }
  return trace;
}

TEST(RealLoader, StartsGeneratedProgramsAsPredicted) {
  std::set<std::string> rules;
  int damaged_trees = 0;
  for (unsigned seed = 1; seed <= 200; ++seed) {
    SCOPED_TRACE(seed);
    Tree tree(seed);
    ElfSpec spec = tree.any_spec();
    spec.executable = true;
    spec.needed.push_back(tree.any_name());
    std::string program = write_elf(tree.dir, "bin/app", spec);
    if (tree.chance(20)) program = tree.dir.link("some/where/app", program);

    binary::Loader loader(tree.environment);
    const LoadSimulation process(loader, program);
    // Through env, so that the variables reach no program but this one.
    const Environment variables = tree.variables();
    const Result real = run_program({"/usr/bin/env", "LD_TRACE_LOADED_OBJECTS=1",
                                     "LD_LIBRARY_PATH=" + variables.at("LD_LIBRARY_PATH"),
                                     "LD_PRELOAD=" + variables.at("LD_PRELOAD"), program});
    const auto damaged = std::ranges::find_if(
        process.objects(),
        [](const LoadSimulation::Object& object) { return object.file->image.defect.has_value(); });
    if (damaged != process.objects().end()) {
      ++damaged_trees;
      EXPECT_THAT(real.err, testing::HasSubstr(damaged->path + ": invalid ELF header"));
      continue;
    }
    std::set<std::string> missing;
    for (const LoadSimulation::Request& request : process.requests()) {
      if (request.result == nullptr) missing.insert(request.name);
      if (request.result != nullptr) rules.insert(to_name(*request.result->rule));
    }
    const Trace trace = read_trace(real.out);
    EXPECT_EQ(tree.generated(process), trace.loaded) << real.err;
    EXPECT_EQ(missing, trace.missing);
  }
  EXPECT_THAT(rules, testing::IsSupersetOf({"LD_PRELOAD", "RPATH", "LD_LIBRARY_PATH", "RUNPATH"}));
  EXPECT_GT(damaged_trees, 0);
}

TEST(RealLoader, OpensLibrariesAtRunTimeAsPredicted) {
  std::size_t opened = 0;
  for (unsigned seed = 1; seed <= 100; ++seed) {
    SCOPED_TRACE(seed);
    Tree tree(seed);
    tree.environment.preload.clear();
    const std::string fixtures = build_path("tests/binary/fixtures/");
    const std::string host = tree.dir.copy("bin/host", fixtures + "dlopen_host");
    const std::string opener =
        tree.dir.copy("plugin/opener.so",
                      fixtures + (seed % 2 == 0 ? "libopener_rpath.so" : "libopener_runpath.so"));
    const Paths names{tree.any_name(), tree.any_name(), tree.any_name()};

    binary::Loader loader(tree.environment);
    LoadSimulation process(loader, host);
    ASSERT_TRUE(process.open(opener));
    for (const std::string& name : names) process.try_open(name, opener);

    Paths real = split(
        run_program({host, opener, names[0], names[1], names[2]}, tree.variables()).out, '\n');
    std::erase_if(real, [](const std::string& path) { return !contains(path, "libgen"); });
    EXPECT_EQ(tree.generated(process), real);
    opened += real.size();
  }
  EXPECT_GT(opened, 100U);
}

TEST(RealLoader, FindsTheSystemsLibrariesAsPredicted) {
  const std::string program = build_path("gpucheck");
  binary::SearchEnvironment environment = binary::current_search_environment();
  environment.preload.clear();
  environment.library_path.clear();
  binary::Loader loader(environment);
  const LoadSimulation process(loader, program);
  const Result real = run_program({"/usr/bin/env", "LD_TRACE_LOADED_OBJECTS=1", program});
  ASSERT_NE(process.loaded("libc.so.6"), nullptr);
  for (const std::string& line : split(real.out, '\n')) {
    const auto parts = words(line);
    if (parts.size() != 4) continue;
    ASSERT_NE(process.loaded(parts[0]), nullptr) << line;
    EXPECT_EQ(process.loaded(parts[0])->path, parts[2]);
  }
}

TEST(RealLoader, MissesTheSymbolsAndVersionsPredicted) {
  TempDir dir;
  write_elf(
      dir, "libcublas.so.12",
      {.soname = "libcublas.so.11", .exports = {"cublasCreate"}, .version = "libcublas.so.11"});
  write_elf(dir, "libcufft.so.11", {.exports = {"cufftPlan"}});
  const std::string program =
      write_elf(dir, "app",
                {.needed = {"libcublas.so.12", "libcufft.so.11"},
                 .rpath = "$ORIGIN",
                 .imports = {{"cublasCreate", "libcublas.so.12", "libcublas.so.12"},
                             {"cufftPlan"},
                             {"cufftNew"}},
                 .executable = true});
  const Result real = run_program(
      {"/usr/bin/env", "LD_TRACE_LOADED_OBJECTS=1", "LD_WARN=1", "LD_BIND_NOW=1", program});
  EXPECT_THAT(real.out + real.err, testing::HasSubstr("version `libcublas.so.12' not found"));
  EXPECT_THAT(real.out + real.err, testing::HasSubstr("undefined symbol: cufftNew"));
  EXPECT_THAT(real.out + real.err, testing::Not(testing::HasSubstr("cufftPlan")));

  binary::Loader loader;
  const LoadSimulation process(loader, program);
  EXPECT_EQ(binary::missing_symbols(process, process.objects().front()),
            (std::map<std::string, Paths>{{"libcublas.so.12", {"version libcublas.so.12"}},
                                          {"libcufft.so.11", {"cufftNew"}}}));
}

}  // namespace
}  // namespace gpucheck::test
