#include "nnpa/runtime/session/noting_sink.hpp"

#include <unordered_map>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/session/node_reports.hpp"

namespace nnpa {
namespace {

using ShapesByName = std::unordered_map<std::string_view, const Shape*>;

ShapesByName planned_shapes(const execution::Profiler& profiler) {
  ShapesByName shapes;
  for (const auto& region : profiler.latest_regions()) {
    const passes::Program& program = region->program;
    for (std::size_t i = 0; i < program.value_count(); ++i) {
      const passes::Value& value = program[static_cast<passes::ValueId>(i)];
      if (!value.name.empty()) shapes.emplace(value.name, &value.operand.type.shape);
    }
  }
  return shapes;
}

std::string list_shapes(const Strings& names, const ShapesByName& shapes) {
  // A Concat may have hundreds of operands.
  constexpr std::size_t kMostListed = 4;
  Strings list;
  for (const std::string& name : names) {
    const auto shape = shapes.find(name);
    if (shape == shapes.end()) continue;
    list.push_back(list.size() < kMostListed ? text(*shape->second) : "...");
    if (list.size() > kMostListed) break;
  }
  return joined(list);
}

}  // namespace

void NotingSink::take_notes() {
  const execution::Profiler& profiler = *profiler_;
  noted_regions_ = profiler.latest_regions().size();
  Report report;
  report_nodes(profiler, profiler.latest_regions(), report);
  for (NodeReport& node : report.nodes) notes_[node.name].reason = std::move(node.reason);
  const ShapesByName shapes = planned_shapes(profiler);
  for (const Node* node : profiler.nodes()) {
    const std::string outputs = list_shapes(node->outputs, shapes);
    notes_[node->name].shapes = list_shapes(node->inputs, shapes) + (outputs.empty() ? "" : " -> " + outputs);
  }
}

void NotingSink::begin_node(traces::Picoseconds time, const traces::NodeEvent& event) {
  if (noted_regions_ != profiler_->latest_regions().size()) take_notes();
  const Note& note = notes_.find(event.name)->second;
  ForwardingSink::begin_node(time, {event.core, event.name, event.op, note.reason, note.shapes});
}

}  // namespace nnpa
