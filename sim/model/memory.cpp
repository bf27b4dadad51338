// The time of a block transfer, and in lockstep its data.
#include "nnpa/sim/model/memory.hpp"

#include <algorithm>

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

Memory::Memory(const sc_core::sc_module_name& name, const Environment& environment, bool is_remote)
    : sc_module(name), environment_(environment), is_remote_(is_remote) {
  read_port.register_nb_transport_fw(this, &Memory::transfer);
  write_port.register_nb_transport_fw(this, &Memory::transfer);
}

tlm::tlm_sync_enum Memory::transfer(Transfer& block, tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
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

  const double missed = is_load && !op.is_reread ? job.first_read_dram_share[op.operand] : job.dram_share;
  block.stall = 0;
  if (missed > 0 || is_remote_) {
    const double gbps = is_remote_ ? std::min(port_gbps, settings.remote.gbps) : port_gbps;
    const double stream_ns = bytes * ((1 - missed) / gbps + missed / std::min(gbps, memory.dram_gbps));
    const double latency_ns =
        memory.latency_ns + missed * memory.dram_latency_ns + (is_remote_ ? settings.remote.latency_ns : 0);
    block.stall =
        std::max<Picoseconds>(0, from_nanoseconds(latency_ns + std::max(stream_ns, translation_ns)) - hit);
    job.activity.dram_bytes += static_cast<std::uint64_t>(missed * bytes);
  }
  (is_load ? job.activity.bytes_read : job.activity.bytes_written) += op.memory_bytes;
  delay += to_sc_time(hit + block.stall);
  return tlm::TLM_COMPLETED;
}

}  // namespace nnpa::sim
