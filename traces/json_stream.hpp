// Writes JSON piece by piece, so that a large report never sits in memory.
#pragma once

#include <string>
#include <string_view>

#include "nnpa/traces/output_file.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {

class JsonStream {
 public:
  explicit JsonStream(OutputFile& file) : file_(file) {}

  /// Follow it with one value.
  JsonStream& key(std::string_view name) {
    raw(json_string(name) + ':');
    separator_ = "";
    return *this;
  }
  void text(std::string_view value) { raw(json_string(value)); }
  void number(double value) { raw(json_number(value)); }
  void raw(std::string_view json) {
    file_.write(separator_);
    file_.write(json);
    separator_ = ",";
  }

  /// `write` writes the members.
  template <typename Write>
  void object(Write write) {
    enclose("{", write, "}");
  }
  /// `write` writes one element for each of `items`.
  template <typename Items, typename Write>
  void array(const Items& items, Write write) {
    enclose(
        "[",
        [&] {
          for (const auto& item : items) write(item);
        },
        "]");
  }
  /// The same, with each element an object, whose members `write` writes.
  template <typename Items, typename Write>
  void objects(const Items& items, Write write) {
    array(items, [&](const auto& item) { object([&] { write(item); }); });
  }

 private:
  template <typename Write>
  void enclose(std::string_view opening, Write write, std::string_view closing) {
    raw(opening);
    separator_ = "";
    write();
    file_.write(closing);
    separator_ = ",\n";
  }

  OutputFile& file_;
  std::string_view separator_;
};

}  // namespace nnpa::traces
