// The partitions of random graphs, against a search of their paths.
#include "nnpa/runtime/provider/partitions.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace nnpa::provider {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Node node_of(const std::string& op, Strings inputs, const std::string& output) {
  return {.name = output, .op = op, .inputs = std::move(inputs), .outputs = {output}};
}

TEST(Partitions, AreAsFewAsTheLongestPathAllowsAndFormNoCycle) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t count = 2 + random() % 14;
    Graph graph;
    Strings refusals;
    std::vector<std::vector<std::size_t>> producers(count);
    for (std::size_t i = 0; i < count; ++i) {
      Strings inputs{"x"};
      for (int edge = 0; edge < 2 && i > 0; ++edge)
        inputs.push_back(text(producers[i].emplace_back(random() % i)));
      graph.nodes.push_back(node_of(random() % 4 == 0 ? "DequantizeLinear" : "Sum", inputs, text(i)));
      refusals.emplace_back(random() % 3 == 0 ? "no" : "");
    }
    const std::vector<Partition> partitions = find_partitions(graph, {}, refusals);

    // Each node stands for its partition by the first node in it.
    std::vector<std::size_t> unit(count);
    std::iota(unit.begin(), unit.end(), 0);
    std::size_t claimed = 0;
    for (const Partition& partition : partitions) {
      claimed += partition.size();
      for (const std::size_t node : partition) unit[node] = partition.front();
    }
    EXPECT_EQ(claimed, std::ranges::count(refusals, ""));
    std::vector reaches(count, std::vector<bool>(count));
    for (std::size_t i = 0; i < count; ++i) {
      for (const std::size_t producer : producers[i]) {
        if (unit[producer] != unit[i]) reaches[unit[producer]][unit[i]] = true;
      }
    }
    for (std::size_t k = 0; k < count; ++k) {
      for (std::size_t i = 0; i < count * count; ++i) {
        if (reaches[i / count][k] && reaches[k][i % count]) reaches[i / count][i % count] = true;
      }
    }
    for (std::size_t i = 0; i < count; ++i) EXPECT_FALSE(reaches[i][i]) << "trial " << trial;

    // Each run of claimed nodes on a path needs a partition of its own.
    const std::function<std::size_t(std::size_t, bool)> runs_up_to = [&](std::size_t node,
                                                                         bool next_is_claimed) {
      std::size_t most = 0;
      for (const std::size_t producer : producers[node])
        most = std::max(most, runs_up_to(producer, refusals[node].empty()));
      return most + (refusals[node].empty() && !next_is_claimed ? 1 : 0);
    };
    std::size_t fewest = 0;
    for (std::size_t i = 0; i < count; ++i) fewest = std::max(fewest, runs_up_to(i, false));
    EXPECT_EQ(partitions.size(), fewest) << "trial " << trial;
  }
}

TEST(Partitions, WhatPreparesAWeightGoesWithItsReader) {
  Graph graph{.initializers = {{"w", Tensor::scalar(1.0F)}},
              .nodes = {node_of("Transpose", {"w"}, "wt"), node_of("Relu", {"x"}, "a"),
                        node_of("Other", {"a"}, "b"), node_of("MatMul", {"b", "wt"}, "y")}};
  Strings refusals{"", "", "no", ""};
  EXPECT_THAT(find_partitions(graph, {}, refusals), ElementsAre(ElementsAre(1), ElementsAre(0, 3)));
}

TEST(Partitions, ASequenceThatWouldCrossKeepsBothItsEndsOutside) {
  Graph graph{.nodes = {node_of("SequenceConstruct", {"x"}, "list"), node_of("Relu", {"x"}, "a"),
                        node_of("Other", {"a"}, "i"), node_of("SequenceAt", {"list", "i"}, "y")}};
  Strings refusals{"", "", "no", ""};
  const KnownValues values{{"list", {{.name = "list", .container = "sequence"}}}};
  EXPECT_THAT(find_partitions(graph, values, refusals), ElementsAre(ElementsAre(1)));
  EXPECT_THAT(refusals, ElementsAre(HasSubstr("'list' is a sequence"), "", "no", HasSubstr("sequence")));
}

}  // namespace
}  // namespace nnpa::provider
