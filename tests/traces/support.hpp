// Scratch folders, scripted event streams and a sink that keeps what it is given.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa::traces::testing {

/// A fresh folder for each test.
class ScratchTest : public ::testing::Test {
 protected:
  ScratchTest();
  ~ScratchTest() override;

  std::string path(const std::string& name) const { return folder_ + '/' + name; }
  std::vector<std::string> listing() const;
  /// Plays `script` into a trace file, and returns its path.
  std::string record(const std::string& name, const std::function<void(Sink&)>& script,
                     const TraceOptions& options = {}) const;

 private:
  std::string folder_;
};

std::string contents(const std::string& path);

/// The events of a trace file, a line each. A unit that is idle for no time leaves no line.
std::vector<std::string> events_in(const std::string& path);
std::vector<std::string> events_of(const std::function<void(Sink&)>& script);

Header small_header(int cores = 1, int accelerators = 1);

/// 10,000 ps in three nodes:
///   "dense"  0-1000     tiling on the host
///            1000-5000  matmul: 500 overhead; mover busy 1500-2500, fp16 array 2500-4500, write-back
///            4500-5000
///   "add"    5000-7000  add: 500 overhead; mover busy 5500-6700, activation 6700-7000
///            7000-7400  a layout instruction
///   "argmax" 7400-10000 host compute
void three_nodes(Sink& sink);

/// A seeded stream on several cores and accelerators, with host work that overlaps other cores' events.
void random_stream(Sink& sink, unsigned seed);

}  // namespace nnpa::traces::testing
