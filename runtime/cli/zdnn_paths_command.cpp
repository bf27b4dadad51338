// nnpa-sim zdnn-paths
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/installation.hpp"
#include "nnpa/runtime/cli/shared_options.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

/// A build tree and a wheel have it in lib, and an installation wherever its system keeps libraries.
std::filesystem::path find_library(const std::filesystem::path& prefix) {
  for (const char* folder : {"lib", NNPA_INSTALL_LIBDIR}) {
    std::filesystem::path library = prefix / folder / "libzdnn.so";
    if (std::filesystem::exists(library)) return library;
  }
  fail("there is no libzdnn.so in '", (prefix / "lib").string(), "'; './dev build' builds it");
}

class ZdnnPathsCommand : public Command {
 public:
  std::string name() const override { return "zdnn-paths"; }
  std::string summary() const override { return "Print a compiler's arguments for building a zDNN program"; }

  void declare(OptionList& options) override {
    options.flag("--cflags", "print those for compiling", wants_cflags_);
    options.flag("--libs", "print those for linking", wants_libs_);
    options.add("--json", "FILE", "write the paths, and the arguments as lists; - is standard output",
                json_path_);
  }

  int run() override {
    const std::filesystem::path prefix = installation_prefix(), library = find_library(prefix);
    const std::string headers = prefix / "include", folder = library.parent_path();
    const std::vector<std::string> cflags{"-I" + headers},
        libs{"-L" + folder, "-Wl,-rpath," + folder, "-lzdnn"};

    OutputPaths paths({});
    if (std::optional<traces::OutputFile> json = paths.open(json_path_)) {
      using traces::json_string, traces::json_strings;
      complete(json,
               text(R"({"include_dir": )", json_string(headers), R"(, "library_dir": )", json_string(folder),
                    R"(, "library": )", json_string(library.string()), R"(, "cflags": )",
                    json_strings(cflags), R"(, "libs": )", json_strings(libs), "}\n"));
      return kDone;
    }
    std::vector<std::string> words;
    if (wants_cflags_ || !wants_libs_) words = cflags;
    if (wants_libs_ || !wants_cflags_) words.insert(words.end(), libs.begin(), libs.end());
    print(joined(words, " ") + "\n");
    return kDone;
  }

 private:
  bool wants_cflags_ = false, wants_libs_ = false;
  std::string json_path_;
};

}  // namespace

std::unique_ptr<Command> zdnn_paths_command() { return std::make_unique<ZdnnPathsCommand>(); }

}  // namespace nnpa::cli
