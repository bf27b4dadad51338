#include "nnpa/runtime/plan/name_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <new>
#include <vector>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa::plan {
namespace {

constexpr std::string_view kRegexOperators = R"(\^$.|?*+()[]{})";
constexpr std::size_t kLongestPattern = 2000;
constexpr std::uint32_t kMostMatchSteps = 10'000'000, kMostMatchKibibytes = 64 << 10;

/// Rewrites the spellings that C++'s ECMAScript grammar accepts, but that PCRE2 refuses or reads otherwise.
/// Whatever is malformed passes through, for PCRE2 to report.
class Pcre2Spelling {
 public:
  explicit Pcre2Spelling(std::string_view pattern) : rest_(pattern) {
    while (!rest_.empty()) {
      if (std::string_view("*+?{").find(rest_[0]) != std::string_view::npos) {
        quantifier();
      } else {
        atom();
      }
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// In "a*+" the second quantifier repeats the first, where PCRE2 would make the first possessive.
  void quantifier() {
    if (atom_is_repeated_) text_.insert(atom_start_, "(?:").append(")");
    atom_is_repeated_ = true;
    const std::size_t end = rest_[0] == '{' ? rest_.find_first_not_of("0123456789,", 1) : 0;
    require(end == 0 || (end < rest_.size() && rest_[end] == '}' && std::isdigit(rest_[1]) != 0),
            "'{' must start a count such as {2,5}");
    text_ += take(end + 1);
    if (rest_.starts_with('?')) text_ += take(1);
  }

  void atom() {
    atom_start_ = text_.size();
    atom_is_repeated_ = false;
    if (rest_[0] == '\\') {
      escape(/*in_class=*/false);
    } else if (rest_[0] == '[') {
      character_class();
    } else if (rest_[0] == '(') {
      group_starts_.push_back(atom_start_);
      text_ += take(rest_.starts_with("(?") ? 2 : 1);
    } else {
      if (rest_[0] == ')' && !group_starts_.empty()) {
        atom_start_ = group_starts_.back();
        group_starts_.pop_back();
      }
      text_ += take(1);
    }
  }

  void escape(bool in_class) {
    const std::string_view sequence = take(2);
    const char letter = sequence.back();
    if (letter == 'v') {
      text_ += "\\x0B";
    } else if (letter == '0') {
      text_ += "\\x00";
    } else if (letter == 'x' || letter == 'c') {
      text_.append(sequence).append(take(letter == 'x' ? 2 : 1));
    } else if (letter == 'u' && rest_.size() >= 4) {
      // Names are matched as bytes, and the C++ library reads this escape as its low byte.
      text_.append("\\x").append(take(4).substr(2));
    } else if (std::isalpha(static_cast<unsigned char>(letter)) != 0 &&
               std::string_view(in_class ? "bdDfnrsStwW" : "bBdDfnrsStwW").find(letter) ==
                   std::string_view::npos) {
      // Any other letter stands for itself, where PCRE2 gives \A, \h, \Q and more a meaning.
      text_ += letter;
    } else {
      text_ += sequence;
    }
  }

  void character_class() {
    text_ += take(rest_.starts_with("[^") ? 2 : 1);
    while (!rest_.empty() && rest_[0] != ']') {
      if (rest_[0] == '\\') {
        escape(/*in_class=*/true);
      } else if (rest_.starts_with("[:") && rest_.find(":]", 2) != std::string_view::npos) {
        named_class(take(rest_.find(":]", 2) + 2));
      } else if (rest_.starts_with("[.") || rest_.starts_with("[=")) {
        collating_element();
      } else {
        // Unescaped, these would make PCRE2 take a class such as [.a.] for a misplaced POSIX name.
        if (rest_[0] == '.' || rest_[0] == ':' || rest_[0] == '=') text_ += '\\';
        text_ += take(1);
      }
    }
    text_ += take(1);
  }

  void named_class(std::string_view spelling) {
    std::string name(spelling);
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    text_ += name == "[:d:]" || name == "[:s:]" || name == "[:w:]" ? std::string{'\\', name[2]} : name;
  }

  /// "[.a.]" is the letter, and "[=a=]" is the letter in either case.
  void collating_element() {
    const std::string_view element = take(5);
    require(element.size() == 5 && element[3] == element[1] && element[4] == ']' &&
                std::isalpha(static_cast<unsigned char>(element[2])) != 0,
            "a collating element must be one letter");
    text_ += element[2];
    if (element[1] == '=') text_ += static_cast<char>(element[2] ^ ('a' ^ 'A'));
  }

  std::string_view rest_;
  std::string text_;
  /// Where in `text_` the latest atom starts, and each group that is still open.
  std::size_t atom_start_ = 0;
  std::vector<std::size_t> group_starts_;
  bool atom_is_repeated_ = false;
};

template <typename T>
using Pcre2Pointer = std::unique_ptr<T, void (*)(T*)>;

template <typename T>
Pcre2Pointer<T> pcre2_owned(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

std::string pcre2_message(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return {message.begin(), std::ranges::find(message, 0)};
}

Pcre2Pointer<pcre2_code> compile_pattern(std::string_view pattern) {
  const std::string spelling = Pcre2Spelling(pattern).text();
  const auto context = pcre2_owned(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  // As in ECMAScript, '.' matches neither CR nor LF, '$' only the very end, "[]" nothing and "[^]" anything.
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANYCRLF);
  constexpr std::uint32_t kEcmaScript = PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_ALT_BSUX;
  pcre2_set_parens_nest_limit(context.get(), kLongestPattern);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* const code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(spelling.data()), spelling.size(),
                    kEcmaScript | PCRE2_ANCHORED | PCRE2_ENDANCHORED, &error, &offset, context.get());
  if (code == nullptr) fail(pcre2_message(error));
  return {code, pcre2_code_free};
}

}  // namespace

struct NamePattern::Compiled {
  explicit Compiled(std::string_view pattern) : code(compile_pattern(pattern)) {
    pcre2_set_match_limit(limits.get(), kMostMatchSteps);
    pcre2_set_heap_limit(limits.get(), kMostMatchKibibytes);
  }

  Pcre2Pointer<pcre2_code> code;
  Pcre2Pointer<pcre2_match_context> limits =
      pcre2_owned(pcre2_match_context_create(nullptr), pcre2_match_context_free);
};

NamePattern::NamePattern(std::string pattern) : pattern_(std::move(pattern)) {
  // A saved file has a plain name for every node, and comparing those is far quicker.
  bool is_plain = true;
  for (std::size_t i = 0; i < pattern_.size() && is_plain; ++i) {
    const bool escaped = pattern_[i] == '\\';
    const char letter = pattern_[escaped ? ++i : i];
    if (letter == '.' && !escaped) wildcards_.push_back(literal_.size());
    is_plain = letter == '.' || escaped == (kRegexOperators.find(letter) != std::string_view::npos);
    literal_ += letter;
  }
  if (is_plain) return;
  require(pattern_.size() <= kLongestPattern, "a regular expression is over the limit of ", kLongestPattern,
          " characters");
  try {
    compiled_ = std::make_shared<Compiled>(pattern_);
  } catch (const Error& error) {
    fail("'", pattern_, "' is not a regular expression: ", error.what());
  }
}

bool NamePattern::matches(std::string_view name) const {
  if (!compiled_) {
    if (name.size() != literal_.size()) return false;
    const std::string_view wanted = literal_;
    std::size_t start = 0;
    for (const std::size_t place : wildcards_) {
      if (name[place] == '\n' || name[place] == '\r' ||
          name.substr(start, place - start) != wanted.substr(start, place - start))
        return false;
      start = place + 1;
    }
    return name.substr(start) == wanted.substr(start);
  }
  const auto captures = pcre2_owned(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const int result =
      pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(name.empty() ? "" : name.data()),
                  name.size(), 0, 0, captures.get(), compiled_->limits.get());
  if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
    fail("the pattern '", pattern_, "' takes too much work to match (", pcre2_message(result),
         "); avoid a repeat inside a repeat, as in (a+)*");
  }
  return result >= 0;
}

std::string literal_pattern(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    if (kRegexOperators.find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

}  // namespace nnpa::plan
