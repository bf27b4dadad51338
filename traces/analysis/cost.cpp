// Sums costs and declares their figures.
#include "nnpa/traces/analysis/cost.hpp"

#include <algorithm>

namespace nnpa::traces {
namespace {

double compute_time(const Cost& c) {
  return c.limited(Unit::fp16_array) + c.limited(Unit::s8_array) + c.limited(Unit::activation);
}
double memory_time(const Cost& c) { return c.limited(Unit::mover) + c.limited(Unit::write_back); }
double overhead_time(const Cost& c) { return c.overhead + c.limited(Unit::command); }

constexpr std::size_t kFirstTimePart = 2, kTimeParts = 7;

constexpr std::array<Figure, 20> kFigures{{
    {"total_s", "total", [](const Cost& c) { return seconds(c.total); }},
    {"device_s", "device", [](const Cost& c) { return seconds(c.device); }},
    {"compute_s", "device, compute-bound", [](const Cost& c) { return seconds(compute_time(c)); }},
    {"memory_s", "device, memory-bound", [](const Cost& c) { return seconds(memory_time(c)); }},
    {"overhead_s", "device, call overhead", [](const Cost& c) { return seconds(overhead_time(c)); }},
    {"waiting_s", "device, waiting its turn", [](const Cost& c) { return seconds(c.waiting); }},
    {"layout_s", "layout conversion", [](const Cost& c) { return seconds(c.layout()); }},
    {"host_s", "host operators", [](const Cost& c) { return seconds(c.host); }},
    {"other_s", "idle or not detailed",
     [](const Cost& c) { return seconds(c.total - c.device - c.layout() - c.host); }},
    {"padding_s", "lost to padding", [](const Cost& c) { return seconds(c.padding); }},
    {"runs", "runs", [](const Cost& c) { return c.runs; }},
    {"instructions", "instructions", [](const Cost& c) { return c.instructions; }},
    {"fp16_macs", "fp16 multiply-adds", [](const Cost& c) { return c.fp16_macs; }},
    {"s8_macs", "s8 multiply-adds", [](const Cost& c) { return c.s8_macs; }},
    {"host_macs", "host multiply-adds", [](const Cost& c) { return c.host_macs; }},
    {"issued_macs", "issued multiply-adds", [](const Cost& c) { return c.issued_macs; }},
    {"padding_macs", "multiply-adds on padding", [](const Cost& c) { return c.padding_macs(); }},
    {"bytes_read", "bytes read", [](const Cost& c) { return c.bytes_read; }},
    {"bytes_written", "bytes written", [](const Cost& c) { return c.bytes_written; }},
    {"host_bytes", "bytes on the host", [](const Cost& c) { return c.host_bytes; }},
}};

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  for (const auto field : {&Cost::total, &Cost::device, &Cost::overhead, &Cost::waiting, &Cost::padding,
                           &Cost::layout_on_host, &Cost::layout_on_device, &Cost::host, &Cost::runs,
                           &Cost::instructions, &Cost::fp16_macs, &Cost::s8_macs, &Cost::host_macs,
                           &Cost::issued_macs, &Cost::bytes_read, &Cost::bytes_written, &Cost::host_bytes}) {
    this->*field += other.*field;
  }
  for (std::size_t unit = 0; unit < kUnits; ++unit) limited_by[unit] += other.limited_by[unit];
  return *this;
}

double Cost::padding_macs() const { return std::max(0.0, issued_macs - fp16_macs - s8_macs); }

std::string_view Cost::bound() const {
  const std::array<std::pair<double, std::string_view>, 5> causes{
      {{0, "none"},
       {compute_time(*this), "compute"},
       {memory_time(*this) + layout_on_device, "memory"},
       {overhead_time(*this) + waiting, "overhead"},
       {host + layout_on_host, "host"}}};
  return std::max_element(causes.begin(), causes.end(), [](auto& a, auto& b) { return a.first < b.first; })
      ->second;
}

std::span<const Figure> figures() { return kFigures; }
std::span<const Figure> time_parts() { return figures().subspan(kFirstTimePart, kTimeParts); }

}  // namespace nnpa::traces
