// The regular expressions with which a configuration file names nodes.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace nnpa::plan {

/// An ECMAScript regular expression that must match a whole name, byte by byte. Threads may share one.
class NamePattern {
 public:
  /// Fails if the text is not a regular expression.
  explicit NamePattern(std::string pattern);

  /// The one name that matches, if the pattern is that plain.
  const std::string* literal() const { return compiled_ ? nullptr : &literal_; }

  /// Fails, naming the pattern, if finding the answer takes more work than the limit allows.
  bool matches(std::string_view name) const;

 private:
  struct Compiled;

  std::string pattern_, literal_;
  std::shared_ptr<const Compiled> compiled_;
};

/// A regular expression that matches `name` alone.
std::string literal_pattern(std::string_view name);

}  // namespace nnpa::plan
