// Sums costs and declares their figures.
#include "nnpa/traces/analysis/cost.hpp"

#include <algorithm>

namespace nnpa::traces {
namespace {

double compute_time(const TraceCost& c) {
  return c.limited(Unit::fp16_array) + c.limited(Unit::s8_array) + c.limited(Unit::activation) +
         c.limited_by_unknown_compute;
}
double memory_time(const TraceCost& c) {
  return c.limited(Unit::mover) + c.limited(Unit::write_back) + c.limited_by_unknown_transfer;
}
double overhead_time(const TraceCost& c) { return c.overhead + c.limited(Unit::command); }

constexpr std::size_t kFirstTimePart = 2, kTimeParts = 7;

constexpr std::array<CostFigure, 23> kFigures{{
    {"total_s", "total", &CostFigures::total_s, [](const TraceCost& c) { return seconds(c.total); }},
    {"device_s", "device", &CostFigures::device_s, [](const TraceCost& c) { return seconds(c.device); }},
    {"compute_s", "device, compute-bound", &CostFigures::compute_s,
     [](const TraceCost& c) { return seconds(compute_time(c)); }},
    {"memory_s", "device, memory-bound", &CostFigures::memory_s,
     [](const TraceCost& c) { return seconds(memory_time(c)); }},
    {"overhead_s", "device, call overhead", &CostFigures::overhead_s,
     [](const TraceCost& c) { return seconds(overhead_time(c)); }},
    {"waiting_s", "device, waiting its turn", &CostFigures::waiting_s,
     [](const TraceCost& c) { return seconds(c.waiting); }},
    {"layout_s", "layout conversion", &CostFigures::layout_s,
     [](const TraceCost& c) { return seconds(c.layout()); }},
    {"host_s", "host operators", &CostFigures::host_s, [](const TraceCost& c) { return seconds(c.host); }},
    {"other_s", "idle or not detailed", &CostFigures::other_s,
     [](const TraceCost& c) { return seconds(c.total - c.device - c.layout() - c.host); }},
    {"padding_s", "lost to padding", &CostFigures::padding_s,
     [](const TraceCost& c) { return seconds(c.padding); }},
    {"runs", "runs", &CostFigures::runs, [](const TraceCost& c) { return c.runs; }},
    {"instructions", "instructions", &CostFigures::instructions,
     [](const TraceCost& c) { return c.instructions; }},
    {"fp16_macs", "fp16 multiply-adds", &CostFigures::fp16_macs,
     [](const TraceCost& c) { return c.fp16_macs; }},
    {"s8_macs", "s8 multiply-adds", &CostFigures::s8_macs, [](const TraceCost& c) { return c.s8_macs; }},
    {"host_macs", "host multiply-adds", &CostFigures::host_macs,
     [](const TraceCost& c) { return c.host_macs; }},
    {"issued_macs", "issued multiply-adds", &CostFigures::issued_macs,
     [](const TraceCost& c) { return c.issued_macs; }},
    {"padding_macs", "multiply-adds on padding", &CostFigures::padding_macs,
     [](const TraceCost& c) { return c.padding_macs(); }},
    {"bytes_read", "bytes read", &CostFigures::bytes_read, [](const TraceCost& c) { return c.bytes_read; }},
    {"bytes_written", "bytes written", &CostFigures::bytes_written,
     [](const TraceCost& c) { return c.bytes_written; }},
    {"host_bytes", "bytes on the host", &CostFigures::host_bytes,
     [](const TraceCost& c) { return c.host_bytes; }},
    {"dram_s", "bound by DRAM", &CostFigures::dram_s,
     [](const TraceCost& c) { return seconds(c.dram_time_on_device() + c.dram_time_on_host()); }},
    {"dram_bytes", "DRAM traffic", &CostFigures::dram_bytes,
     [](const TraceCost& c) { return c.dram_bytes(); }},
    {"host_dram_bytes", "DRAM traffic of the host", &CostFigures::host_dram_bytes,
     [](const TraceCost& c) { return c.host_dram_bytes; }},
}};

}  // namespace

TraceCost& TraceCost::operator+=(const TraceCost& other) {
  for (const auto field : {&TraceCost::total,
                           &TraceCost::device,
                           &TraceCost::overhead,
                           &TraceCost::waiting,
                           &TraceCost::padding,
                           &TraceCost::layout_on_host,
                           &TraceCost::layout_on_device,
                           &TraceCost::host,
                           &TraceCost::runs,
                           &TraceCost::instructions,
                           &TraceCost::fp16_macs,
                           &TraceCost::s8_macs,
                           &TraceCost::host_macs,
                           &TraceCost::issued_macs,
                           &TraceCost::bytes_read,
                           &TraceCost::bytes_written,
                           &TraceCost::host_bytes,
                           &TraceCost::limited_by_unknown_transfer,
                           &TraceCost::limited_by_unknown_compute,
                           &TraceCost::dram_reading,
                           &TraceCost::dram_writing,
                           &TraceCost::dram_layout_on_host,
                           &TraceCost::dram_layout_on_device,
                           &TraceCost::dram_host,
                           &TraceCost::device_dram_bytes,
                           &TraceCost::host_dram_bytes}) {
    this->*field += other.*field;
  }
  for (std::size_t unit = 0; unit < kUnits; ++unit) limited_by[unit] += other.limited_by[unit];
  return *this;
}

double TraceCost::padding_macs() const { return std::max(0.0, issued_macs - fp16_macs - s8_macs); }

std::string_view TraceCost::bound() const {
  const std::array<std::pair<double, std::string_view>, 5> causes{
      {{0, "none"},
       {compute_time(*this), "compute"},
       {memory_time(*this) + layout_on_device, "memory"},
       {overhead_time(*this) + waiting, "overhead"},
       {host + layout_on_host, "host"}}};
  return std::max_element(causes.begin(), causes.end(), [](auto& a, auto& b) { return a.first < b.first; })
      ->second;
}

bool TraceCost::is_dram_bound() const {
  const std::string_view cause = bound();
  if (cause == "memory") return 2 * dram_time_on_device() > memory_time(*this) + layout_on_device;
  return cause == "host" && 2 * dram_time_on_host() > host + layout_on_host;
}

std::span<const CostFigure> figures() { return kFigures; }
std::span<const CostFigure> time_parts() { return figures().subspan(kFirstTimePart, kTimeParts); }

}  // namespace nnpa::traces
