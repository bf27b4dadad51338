// How a Perfetto trace numbers its tracks and sorts its slices, for its writer and its reader.
#pragma once

#include <string_view>

namespace nnpa::traces::perfetto {

// The cores are the threads of one process. Each accelerator is a process, and its units are the threads.
// Viewers take a thread's id to be unique across processes, so it starts with its process's id.
constexpr int kCoresProcess = 1;
constexpr int kFirstAcceleratorProcess = 2;
constexpr int kThreadsPerProcess = 10000;

constexpr int thread_id(int process, int thread) { return process * kThreadsPerProcess + thread; }

constexpr std::string_view kNode = "node";
constexpr std::string_view kHost = "host";
constexpr std::string_view kInstruction = "instruction";
constexpr std::string_view kMicroOp = "micro-op";
constexpr std::string_view kStall = "stall";

/// Leads the name of a stall's slice; its cause follows.
constexpr std::string_view kStallPrefix = "stall: ";
constexpr std::string_view kScratchpadCounter = "scratchpad fill";
/// The instant event that marks the end of the trace.
constexpr std::string_view kEndMarker = "end of trace";

}  // namespace nnpa::traces::perfetto
