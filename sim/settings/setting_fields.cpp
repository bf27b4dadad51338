// The one declaration of every setting. Parsing, validation, device files and the manual follow from it.
#include "nnpa/sim/settings/setting_fields.hpp"

#include <string_view>

#include "nnpa/sim/host/work.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {
namespace {

constexpr double kMaxCycles = 1e7;
constexpr double kMaxNanoseconds = 1e7;
constexpr double kMinGbps = 0.1;
constexpr double kMaxGbps = 1e6;

class FieldList {
 public:
  void table(std::string_view name) { table_ = name; }
  void add(std::string_view name, decltype(SettingField::value) value, double min, double max,
           std::string_view help) {
    fields_.push_back({std::string(table_).append(".").append(name), value, min, max, std::string(help)});
  }
  std::vector<SettingField> take() { return std::move(fields_); }

 private:
  std::string table_;
  std::vector<SettingField> fields_;
};

void declare_control(FieldList& list, Settings& s) {
  list.table("architecture");
  list.add("generation", &s.generation, 0, 0, "Which functions, formats and limits the device has");
  list.add("cell_format", &s.extensions.cell_format, 0, 0, "What a 16-bit cell holds; binary16 is a what-if");
  list.add("int32_matmul", &s.extensions.int32_matmul, 0, 0,
           "What-if: an int8 matmul can store its exact int32 sums");
  list.add("accumulation", &s.extensions.accumulation, 0, 0,
           "How a 16-bit matmul or convolution sums its products; it changes values, never times");
  list.table("accelerator");
  list.add("clock_ghz", &s.clock_ghz, 0.01, 100, "Clock of every unit of the accelerator");
  list.add("count", &s.accelerators, 1, 64, "Accelerators that a core can use; all but the first are remote");
  list.table("remote");
  list.add("start_ns", &s.remote.start_ns, 0, kMaxNanoseconds,
           "Added to each execution on a remote accelerator");
  list.add("latency_ns", &s.remote.latency_ns, 0, kMaxNanoseconds, "Added to each of its loads and stores");
  list.add("gbps", &s.remote.gbps, kMinGbps, kMaxGbps, "Limit on its bandwidth in each direction");
  list.table("command");
  list.add("call_ns", &s.command.call_ns, 0, kMaxNanoseconds,
           "Library call and instruction issue, on the core");
  list.add("stack_cycles", &s.command.stack_cycles, 0, kMaxCycles,
           "Set-up for each matrix of a stacked matmul and each image of a convolution; a quarter less for "
           "each operand that it shares with the one before");
  list.add("yield_after_blocks", &s.command.yield_after_blocks, 1, 1e9,
           "Compute micro-ops after which an instruction ends with condition code 3; 1 forces it as often as "
           "possible");
}

void declare_memory(FieldList& list, Settings& s) {
  list.table("scratchpad");
  list.add("bytes", &s.scratchpad_bytes, 1 << 16, 1 << 28, "Capacity; the firmware sizes its blocks to it");
  list.table("memory");
  list.add("read_gbps", &s.memory.read_gbps, kMinGbps, kMaxGbps, "GB/s into the device");
  list.add("write_gbps", &s.memory.write_gbps, kMinGbps, kMaxGbps, "GB/s out of the device");
  list.add("latency_ns", &s.memory.latency_ns, 0, kMaxNanoseconds,
           "Before the first byte of a block, from the cache");
  list.add("page_cycles", &s.memory.page_cycles, 0, kMaxCycles,
           "Least time for each 4 KiB page that a block touches");
  list.add("cache_bytes", &s.memory.cache_bytes, 0, 1e15,
           "Capacity of the cache that all cores and accelerators share");
  list.add("dram_gbps", &s.memory.dram_gbps, kMinGbps, kMaxGbps, "GB/s between DRAM and one accelerator");
  list.add("dram_latency_ns", &s.memory.dram_latency_ns, 0, kMaxNanoseconds,
           "Added before the first byte of a block, from DRAM");
  list.add(
      "dram_chip_gain", &s.memory.dram_chip_gain, 0, 1,
      "What each further accelerator's chip adds to the shared DRAM bandwidth, as a share of the first's");
}

void declare_array(FieldList& list, std::string_view name, ArraySettings& array) {
  list.table(name);
  list.add("rows", &array.rows, 1, 4096, "Depth (k) of the tile of weights that the array holds");
  list.add("columns", &array.columns, 1, 4096, "Width (n) of that tile; one row of A passes it each cycle");
  list.add("load_cycles", &array.load_cycles, 0, kMaxCycles,
           "To load the next tile, behind the rows that pass this one");
  list.add("fill_cycles", &array.fill_cycles, 0, kMaxCycles,
           "To fill and drain the pipeline, for each block");
}

void declare_functions(FieldList& list, Settings& s) {
  list.table("activation");
  list.add("lanes", &s.activation.lanes, 1, 65536, "Elements in one vector of the activation array");
  list.add("fill_cycles", &s.activation.fill_cycles, 0, kMaxCycles,
           "To fill and drain the pipeline, for each block");
  list.add("aligned_softmax_share", &s.activation.aligned_softmax_share, 0, 1,
           "Share of softmax's row_cycles that a row takes if its length is a multiple of 64");
  for (const isa::FunctionInfo& info : isa::kFunctions) {
    if (info.function == isa::Function::query) continue;
    FunctionSettings& function = s.functions[isa::function_index(info.function)];
    list.table(std::string("function.").append(info.name));
    list.add("start_cycles", &function.start_cycles, 0, kMaxCycles,
             "From the grant of the accelerator to the first micro-op");
    if (info.uses_matrix_array()) continue;
    list.add("issue_cycles", &function.issue_cycles, 0, kMaxCycles,
             "Between vectors on the activation array");
    if (info.works_across != isa::Extent::element) {
      list.add("row_cycles", &function.row_cycles, 0, kMaxCycles,
               "For each row: work across lanes, which nothing overlaps");
    }
  }
}

void declare_host(FieldList& list, Settings& s) {
  struct Kernel {
    HostKernel kernel;
    std::string_view name, item;
  };
  using enum HostKernel;
  static constexpr Kernel kKernels[] = {
      {copy, "copy_ps", "byte copied"},
      {gather, "gather_ps", "element transposed or indexed"},
      {arithmetic, "arithmetic_ps", "addition, product or comparison"},
      {divide, "divide_ps", "division"},
      {sqrt, "sqrt_ps", "square root"},
      {exp, "exp_ps", "exponential"},
      {log, "log_ps", "logarithm"},
      {tanh, "tanh_ps", "tanh"},
      {sigmoid, "sigmoid_ps", "sigmoid"},
      {erf, "erf_ps", "erf or GELU"},
      {pow, "pow_ps", "general power"},
      {softmax, "softmax_ps", "element of a softmax"},
      {reduce, "reduce_ps", "element reduced"},
      {normalize, "normalize_ps", "element normalised"},
      {scalar, "scalar_ps", "step of code that does not vectorise"},
      {matmul_fp32, "matmul_fp32_ps", "fp32 multiply-add"},
      {matmul_s8, "matmul_s8_ps", "int8 multiply-add"},
      {quantize, "quantize_ps", "element quantized"},
      {dequantize, "dequantize_ps", "element dequantized"},
      {tile, "tile_ps", "element tiled"},
      {untile, "untile_ps", "element untiled"},
  };
  list.table("host");
  list.add("clock_ghz", &s.host.clock_ghz, 0.01, 100, "The core's clock, used only to count its cycles");
  list.add("call_ns", &s.host.call_ns, 0, kMaxNanoseconds, "To start an operator on the core");
  list.add("cache_gbps", &s.host.cache_gbps, kMinGbps, kMaxGbps, "GB/s between the core and the cache");
  list.add("dram_gbps", &s.host.dram_gbps, kMinGbps, kMaxGbps, "GB/s between the core and DRAM");
  for (const Kernel& entry : kKernels) {
    list.add(entry.name, &s.host.item_ps.at(static_cast<std::size_t>(entry.kernel)), 0, 1e6,
             std::string("For each ").append(entry.item));
  }
}

void declare_onnx_mlir(FieldList& list, Settings& s) {
  const auto add = [&](HostKernel kernel, std::string_view name, std::string_view help) {
    list.add(name, &s.host.item_ps.at(static_cast<std::size_t>(kernel)), 0, 1e7, help);
  };
  using enum HostKernel;
  list.table("onnx_mlir");
  add(scalar_pool, "pool_ps", "For each element of a pooling window");
  add(scalar_conv, "conv_ps", "For each multiply-add of a convolution on the core");
  add(scalar_matmul, "stacked_matmul_ps", "For each multiply-add of a stacked matmul on the core");
  add(scalar_loop, "scalar_loop_ps", "For each element of a loop that is not vectorised");
  add(scatter, "scatter_ps", "For each element that moves singly between NCHW and NHWC");
  add(allocate, "allocate_ps", "For each page of a buffer that is allocated afresh");
  add(zdnn_tile, "zdnn_tile_ps", "For each element that zDNN tiles");
  add(zdnn_untile, "zdnn_untile_ps", "For each element that zDNN untiles");
  add(inline_tile, "inline_tile_ps", "For each element that the compiler's own code tiles");
  add(inline_untile, "inline_untile_ps", "For each element that the compiler's own code untiles");
}

void declare_energy(FieldList& list, Settings& s) {
  list.table("energy");
  list.add("fp16_mac_pj", &s.energy.fp16_mac_pj, 0, 1e6, "For each multiply-add that the fp16 array issues");
  list.add("s8_mac_pj", &s.energy.s8_mac_pj, 0, 1e6, "For each multiply-add that the s8 array issues");
  list.add("activation_cycle_pj", &s.energy.activation_cycle_pj, 0, 1e6,
           "For each busy cycle of the activation array");
  list.add("cache_byte_pj", &s.energy.cache_byte_pj, 0, 1e6, "For each byte loaded or stored");
  list.add("dram_byte_pj", &s.energy.dram_byte_pj, 0, 1e6, "Added for each of those that reaches DRAM");
  list.add("accelerator_watts", &s.energy.accelerator_watts, 0, 1e6,
           "Clock and leakage, while an accelerator executes");
  list.add("core_watts", &s.energy.core_watts, 0, 1e6, "A core that computes, or waits in an instruction");
}

}  // namespace

std::vector<SettingField> setting_fields(Settings& settings) {
  FieldList list;
  declare_control(list, settings);
  declare_memory(list, settings);
  declare_array(list, "fp16_array", settings.fp16_array);
  declare_array(list, "s8_array", settings.s8_array);
  declare_functions(list, settings);
  declare_host(list, settings);
  declare_onnx_mlir(list, settings);
  declare_energy(list, settings);
  return list.take();
}

}  // namespace nnpa::sim
