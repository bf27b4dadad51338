// What a command provides, and how it declares its options.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace nnpa::cli {

/// The exit statuses that are no errors. ErrorKind has the others.
inline constexpr int kDone = 0, kResultsDiffer = 1;

struct Option {
  enum class Kind : std::uint8_t {
    single,    ///< Takes a value. If it is given again, the last one counts.
    repeated,  ///< Takes a value each time.
    optional,  ///< A positional argument that may be left out.
    command,   ///< A positional argument, and each word after "--" exactly as it was typed.
    flag,      ///< Takes none, or with a `value_name` one after '=', each time. A bare flag's value is empty.
  };

  /// As "--trace" or "-o,--output"; or, for a positional argument, as "MODEL".
  std::string name;
  std::string value_name, help;
  /// What it throws becomes a usage error that names the option.
  std::function<void(const std::string&)> take;
  Kind kind = Kind::single;
  std::string heading;
};

class OptionList {
 public:
  using Take = std::function<void(const std::string&)>;

  /// Those that follow stand under it in the help text.
  void heading(std::string text) { heading_ = std::move(text); }

  void add(std::string name, std::string value_name, std::string help, Take take,
           Option::Kind kind = Option::Kind::single);
  void add(std::string name, std::string value_name, std::string help, std::string& value);
  void add(std::string name, std::string value_name, std::string help, std::vector<std::string>& values);
  void add(std::string name, std::string value_name, std::string help, int& value, int least, int most);
  void flag(std::string name, std::string help, bool& value);

  const std::vector<Option>& options() const { return options_; }

 private:
  std::string heading_ = "Options";
  std::vector<Option> options_;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual std::string name() const = 0;
  virtual std::string summary() const = 0;
  virtual void declare(OptionList& options) = 0;
  /// Returns the exit status, or throws.
  virtual int run() = 0;
};

// Each reads the whole text, and fails with the range that it accepts.
std::int64_t parse_integer(std::string_view word, std::int64_t least, std::int64_t most = INT64_MAX);
double parse_real(std::string_view word, double least, double most);
/// As "4096", "512M" or "2GiB". The units are powers of 1024.
std::uint64_t parse_bytes(std::string_view word);

}  // namespace nnpa::cli
