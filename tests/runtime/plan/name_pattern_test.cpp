// Name patterns mean what the C++ library's ECMAScript expressions mean, and their work is bounded.
#include "nnpa/runtime/plan/name_pattern.hpp"

#include <gmock/gmock.h>

#include <random>
#include <regex>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa::plan {
namespace {

using namespace std::string_literals;

/// Returns how many of the names match.
int expect_as_std_regex(const std::string& pattern, const std::regex& oracle,
                        const std::vector<std::string>& names) {
  const NamePattern ours(pattern);
  int matched = 0;
  for (const std::string& name : names) {
    const bool matches = std::regex_match(name, oracle);
    EXPECT_EQ(ours.matches(name), matches) << pattern << " on " << testing::PrintToString(name);
    matched += matches ? 1 : 0;
  }
  return matched;
}

TEST(NamePattern, SpellingsInWhichPcre2DiffersKeepTheirEcmaScriptMeaning) {
  const std::vector<std::string> names{"",    "a",      "A",    "aa",       "ab",       "aaaa", "a\n",
                                       "a\r", "\n",     "\r\n", "\v",       "\b",       " ",    "7",
                                       "_",   ".",      ":",    "]",        "a]",       "h",    "Aaz",
                                       "QaE", "\0001"s, "\xE9", "\xFF\xFE", "\xC3\xA9", "\x85", "a}"};
  for (const std::string pattern :
       {"a|ab",      "a.?",          "a$\n?",       ".",          "..",          ".*",      "[^]",
        "[^]*",      "[]a]|a",       "[^]]",        "\\v",        "[\\v]",       "[\\b]",   "\\h",
        "[\\h]",     "\\Aa\\z",      "\\Qa\\E",     "\\u0061",    "\\u00e9",     "\\x61+",  "\\01",
        "\\s",       "\\w",          "\\W+",        "a*+a",       "a++a",        "a**",     "a{2}{2}",
        "(a|b)+{2}", "a??+",         "(a)\\1",      "(b)?a\\1|7", "(?!b).",      "(?=a)..", "[[:alpha:]]+",
        "[[:w:]]",   "[[:d:][:s:]]", "[[:DIGIT:]]", "[:a:]",      "[.a.]",       "[[.a.]]", "[[=a=]]",
        "[\\w-]",    "a]",           "a}",          "\xC3\xA9|b", "[\xFE\xFF]+", "\\_"}) {
    EXPECT_GT(expect_as_std_regex(pattern, std::regex(pattern), names), 0) << pattern;
  }
}

TEST(NamePattern, RandomPatternsAgreeWithStdRegex) {
  const std::vector<std::string> pieces{"a",   "b",   ".",  "*", "+",   "?",   "|",     "(",   ")",
                                        "(?:", "[",   "[^", "]", "-",   "{2}", "{0,1}", "\\w", "\\.",
                                        "\\e", "\\n", "^",  "$", "\\b", ":",   "}"};
  const std::vector<std::string> names{"",   "a",  "b",  "e",  ".",  "-",   ":",   "]",
                                       "\n", "aa", "ab", "ba", "a.", "a\n", "aab", "a-b"};
  std::mt19937 random(1);
  int matched = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string pattern;
    for (auto left = 1 + random() % 6; left > 0; --left) pattern += pieces[random() % pieces.size()];
    std::regex oracle;
    try {
      oracle.assign(pattern);
    } catch (const std::regex_error&) {
      continue;
    }
    matched += expect_as_std_regex(pattern, oracle, names);
  }
  EXPECT_GT(matched, 500);
}

TEST(NamePattern, MalformedPatternsAreRefused) {
  for (const char* pattern :
       {"(", "a)", "[a", "a\\", "*a", "a{", "a{x}", "[b-a]", "[[:vowel:]]", "(a)\\2", "(*ACCEPT)*+["})
    EXPECT_THAT([&] { NamePattern{pattern}; },
                testing::ThrowsMessage<Error>(testing::HasSubstr("not a regular expression")))
        << pattern;
}

TEST(NamePattern, RunawayBacktrackingIsAnErrorAndALongNameIsNot) {
  const NamePattern nested("(/?[a-z_.0-9]+)*/MatMulX");
  EXPECT_TRUE(nested.matches("/encoder/layer.0/attention/self/query/MatMulX"));
  EXPECT_THAT([&] { nested.matches("/encoder/layer.0/attention/self/query/MatMulX_1"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("match limit")));
  EXPECT_TRUE(NamePattern("(a|b)*c").matches(std::string(20000, 'a') + "c"));
}

}  // namespace
}  // namespace nnpa::plan
