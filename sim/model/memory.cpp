// The time of a block transfer, and in lockstep its data.
#include "nnpa/sim/model/memory.hpp"

#include <algorithm>
#include <cmath>

#include "nnpa/sim/datapath/block.hpp"

namespace nnpa::sim {
namespace {

void move_block(const Transfer& block, bool is_load) {
  const isa::TensorView& tensor = firmware::tensor_of(block.job->instruction, block.op->operand);
  const firmware::Region& region = block.op->regions[block.op->operand];
  const auto outside = datapath::Block::within(tensor, region.box.origin, region.box.dims);
  const auto inside =
      datapath::Block::packed(tensor, region.box.origin, region.box.dims, block.storage + region.offset);
  is_load ? datapath::copy(outside, inside) : datapath::copy(inside, outside);
}

}  // namespace

Memory::Memory(const sc_core::sc_module_name& name, const Environment& environment, Hierarchy& hierarchy)
    : sc_module(name), environment_(environment), hierarchy_(hierarchy) {
  ports.register_nb_transport_fw(this, &Memory::transfer);
}

tlm::tlm_sync_enum Memory::transfer(int /*port*/, Transfer& block, tlm::tlm_phase& /*phase*/,
                                    sc_core::sc_time& delay) {
  const Settings& settings = environment_.settings;
  const auto& memory = settings.memory;
  const firmware::MicroOp& op = *block.op;
  Job& job = *block.job;
  const bool is_load = op.opcode == firmware::Opcode::load;
  if (job.moves_data) move_block(block, is_load);

  const auto bytes = static_cast<double>(op.memory_bytes);
  const double translation_ns = static_cast<double>(op.pages * memory.page_cycles) / settings.clock_ghz;
  const double port_gbps = is_load ? memory.read_gbps : memory.write_gbps;
  const Picoseconds hit = from_nanoseconds(memory.latency_ns + std::max(bytes / port_gbps, translation_ns));

  const Traffic traffic = job.footprint.move(hierarchy_.cache, job.instruction, op);
  block.stall = 0;
  if (traffic.total() > 0 || block.is_remote) {
    const double gbps = block.is_remote ? std::min(port_gbps, settings.remote.gbps) : port_gbps;
    const double stream_ns =
        (bytes - traffic.fetched) / gbps + traffic.fetched / std::min(gbps, memory.dram_gbps);
    const double latency_ns = memory.latency_ns + (traffic.fetched > 0 ? memory.dram_latency_ns : 0) +
                              (block.is_remote ? settings.remote.latency_ns : 0);
    const Picoseconds alone = from_nanoseconds(
        latency_ns + std::max({stream_ns, translation_ns, traffic.total() / memory.dram_gbps}));
    block.stall =
        std::max<Picoseconds>(0, hierarchy_.dram.carry(environment_.now(), alone, traffic.total()) - hit);
    job.activity.dram_bytes += std::llround(traffic.total());
  }
  (is_load ? job.activity.bytes_read : job.activity.bytes_written) += op.memory_bytes;
  delay += to_sc_time(hit + block.stall);
  return tlm::TLM_COMPLETED;
}

}  // namespace nnpa::sim
