// What both programs for release 0.1.0 share. Like them, it uses that release's paths and names alone.
#pragma once

#include <cstdio>
#include <filesystem>
#include <nnpa/traces/events.hpp>
#include <nnpa/traces/output_file.hpp>
#include <nnpa/traces/trace_file.hpp>
#include <source_location>

inline void check(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds)
    throw std::logic_error(std::string(place.file_name()) + ": line " + std::to_string(place.line()));
}

template <typename Exception, typename Call>
bool throws(Call call) {
  try {
    call();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

/// A new pure virtual function in Sink would break this class.
class NodeCounter final : public nnpa::traces::Sink {
 public:
  using Time = nnpa::traces::Picoseconds;

  void begin(const nnpa::traces::Header& /*header*/) override {}
  void begin_node(Time /*time*/, const nnpa::traces::NodeEvent& /*event*/) override { ++nodes; }
  void end_node(Time /*time*/, int /*core*/) override {}
  void host(Time /*time*/, const nnpa::traces::HostEvent& /*event*/) override {}
  void begin_instruction(Time /*time*/, const nnpa::traces::InstructionEvent& /*event*/) override {}
  void end_instruction(Time /*time*/, const nnpa::traces::InstructionTotals& /*totals*/) override {}
  void unit(Time /*time*/, const nnpa::traces::UnitEvent& /*event*/) override {}
  void scratchpad_fill(Time /*time*/, int /*accelerator*/, std::uint64_t /*bytes*/) override {}
  void finish(Time /*time*/) override {}

  int nodes = 0;
};

inline void check_trace_files() {
  using namespace nnpa::traces;
  check(parse_detail("nodes") == Detail::nodes && parse_time("2us") == 2'000'000);
  std::vector<std::unique_ptr<Sink>> sinks;
  sinks.push_back(open_trace("a.vcd"));
  sinks.push_back(open_traces({"b.vcd", "c.json"}, {.detail = Detail::nodes}));
  const auto all = fan_out(std::move(sinks));
  all->begin({"1", "subject", {}, 1, 1, 0, 0, 0});
  all->finish(1);
  check(std::filesystem::exists("a.vcd") && std::filesystem::exists("c.json"));

  OutputFile first("three");
  OutputFile file(std::move(first));
  file.write("abc");
  file.flush();
  file.commit();
  check(std::filesystem::file_size(file.path()) == 3);
  check(throws<WriteError>([] { write_file("absent/file", ""); }));
}
