// The regular expressions with which a configuration file names nodes.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace nnpa::plan {

/// An ECMAScript regular expression that must match a whole name, byte by byte. Threads may share one.
class NamePattern {
 public:
  /// Fails if the text is not a regular expression.
  explicit NamePattern(std::string pattern);

  const std::string& text() const { return pattern_; }
  /// The name that the pattern spells, if its only operator is '.', as when a name was written without
  /// escapes.
  const std::string* plain() const { return compiled_ ? nullptr : &literal_; }
  /// The one name that matches, if the pattern has no operator at all.
  const std::string* literal() const { return wildcards_.empty() ? plain() : nullptr; }

  /// Fails, naming the pattern, if finding the answer takes more work than the limit allows.
  bool matches(std::string_view name) const;

 private:
  struct Compiled;

  std::string pattern_, literal_;
  /// The places in `literal_` where any byte but a line's end matches.
  std::vector<std::size_t> wildcards_;
  std::shared_ptr<const Compiled> compiled_;
};

/// A regular expression that matches `name` alone.
std::string literal_pattern(std::string_view name);

}  // namespace nnpa::plan
