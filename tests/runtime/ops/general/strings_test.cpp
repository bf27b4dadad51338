// The lifetime of the strings behind a tensor's handles, and of a sequence's items.
#include <gtest/gtest.h>

#include <thread>

#include "nnpa/runtime/graph/sequence.hpp"

namespace nnpa {
namespace {

using Words = std::vector<std::string>;

TEST(Strings, EqualStringsHaveEqualHandles) {
  const Tensor a = Tensor::of_strings({3}, {"x", "", std::string("a\0b", 3)});
  const Tensor b = Tensor::of_strings({2}, {"a", "x"});
  EXPECT_EQ(a.data<std::uint64_t>()[0], b.data<std::uint64_t>()[1]);
  EXPECT_NE(a.data<std::uint64_t>()[2], b.data<std::uint64_t>()[0]);
  EXPECT_EQ(Tensor::zeros({DType::string, {2}}).strings(), Words({"", ""}));
}

TEST(Strings, LiveExactlyAsLongAsAnOwner) {
  Tensor source = Tensor::of_strings({1}, {"only here"});
  std::uint64_t handle = source.data<std::uint64_t>()[0];
  const Tensor borrowed = Tensor::borrow(source.type(), &handle);
  Tensor copy = borrowed.clone();
  source = {};
  EXPECT_EQ(copy.strings(), Words{"only here"});
  copy = {};
  EXPECT_THROW(borrowed.strings(), Error);
}

TEST(Strings, ThreadsShareThePool) {
  const auto churn = [] {
    for (int i = 0; i < 2000; ++i) {
      const Words words{text(i % 7), "both"};
      ASSERT_EQ(Tensor::of_strings({2}, words).clone().strings(), words);
    }
  };
  const std::jthread other(churn);
  churn();
}

TEST(Sequences, AppendingLeavesOtherSequencesAsTheyWere) {
  const auto numbers = [](const Sequence& sequence) {
    std::vector<int> all;
    for (const Tensor& item : sequence.items()) all.push_back(item.values<int>()[0]);
    return all;
  };
  const Sequence one({Tensor::scalar(1)});
  const Sequence two = one.inserted(1, Tensor::scalar(2)), three = one.inserted(1, Tensor::scalar(3));
  EXPECT_EQ(numbers(one), std::vector({1}));
  EXPECT_EQ(numbers(two), std::vector({1, 2}));
  EXPECT_EQ(numbers(three), std::vector({1, 3}));
  EXPECT_EQ(numbers(Sequence::in(two.erased(0).as_tensor())), std::vector({2}));
}

}  // namespace
}  // namespace nnpa
