// Adds counters up.
#include "nnpa/sim/activity/activity.hpp"

namespace nnpa::sim {

Activity& Activity::operator+=(const Activity& other) {
  for (const auto count :
       {&Activity::instructions, &Activity::executions, &Activity::fp16_macs, &Activity::s8_macs,
        &Activity::issued_fp16_macs, &Activity::issued_s8_macs, &Activity::bytes_read,
        &Activity::bytes_written, &Activity::dram_bytes, &Activity::remote_executions}) {
    this->*count += other.*count;
  }
  for (const auto span : {&Activity::time, &Activity::overhead, &Activity::waiting, &Activity::occupied}) {
    this->*span += other.*span;
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    units[i].micro_ops += other.units[i].micro_ops;
    units[i].busy += other.units[i].busy;
    units[i].operand_stall += other.units[i].operand_stall;
    units[i].buffer_stall += other.units[i].buffer_stall;
    units[i].memory_stall += other.units[i].memory_stall;
  }
  return *this;
}

}  // namespace nnpa::sim
