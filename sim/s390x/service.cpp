// The instruction as a program sees it: registers, condition codes and exceptions.
#include "nnpa/sim/s390x/service.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "nnpa/sim/s390x/byte_order.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::s390x {
namespace {

constexpr std::size_t kMaxWarnings = 8;

isa::Function function_of(const Request& request) { return static_cast<isa::Function>(request.gr0 & 0xFF); }

/// The response code is replaced, and the exception flags only accumulate.
Command ending_with(const Request& request, const isa::Completion& completion) {
  constexpr int kResponseShift = 48, kRangeViolationShift = 39;
  const std::uint64_t kept = request.gr0 & ~(std::uint64_t{0xFFFF} << kResponseShift);
  return {.action = Action::finish,
          .gr0 = kept | static_cast<std::uint64_t>(completion.response) << kResponseShift |
                 static_cast<std::uint64_t>(completion.range_violation) << kRangeViolationShift,
          .condition_code = static_cast<std::uint64_t>(completion.condition)};
}

template <typename Block>
void store_block(Connection& guest, std::uint64_t address, Block block) {
  swap_fields(block);
  guest.send({Action::receive, Subject::block, address, sizeof block});
  guest.send(std::as_writable_bytes(std::span(&block, 1)));
}

std::string describe_bad_address(isa::Function function, const Command& transfer) {
  constexpr std::array kNames{
      "input 1", "input 2", "input 3", "output 1", "output 2", "the save area", "the parameter block"};
  const auto subject = static_cast<std::size_t>(transfer.subject);
  const std::string place = transfer.bytes == 1
                                ? fmt::format("its byte at {:#x} is", transfer.address)
                                : fmt::format("its {} bytes at {:#x} are", transfer.bytes, transfer.address);
  return fmt::format("{}: {} must be {} memory, and {} not. As on hardware, the program gets SIGSEGV",
                     isa::function_name(function), subject < kNames.size() ? kNames[subject] : "an operand",
                     transfer.action == Action::receive ? "writable" : "mapped", place);
}

}  // namespace

Service::Service(const sim::Config& config, const ExecOptions& options, Timeline& timeline,
                 const std::filesystem::path& counts_file)
    : config_(config), options_(options), timeline_(timeline), counts_(counts_file) {}

void Service::serve(Connection& guest) {
  try {
    const auto request = guest.read_words<Request>();
    if (request.topic != Topic::execute) {
      guest.send(take_note(guest, request));
      return guest.flush();
    }
    std::unique_ptr<Executor> executor = borrow_executor();
    guest.send(execute(guest, request, *executor));
    {
      // Before the guest hears the end, or its next instruction might find no executor.
      const std::lock_guard lock(mutex_);
      idle_executors_.push_back(std::move(executor));
    }
    guest.flush();
  } catch (const std::bad_alloc&) {
    options_.on_error("there is not enough memory for copies of an instruction's tensors");
  } catch (const std::exception& error) {
    options_.on_error(error.what());
  }
}

Command Service::execute(Connection& guest, const Request& request, Executor& executor) {
  const isa::Function function = function_of(request);
  isa::ParameterBlock block;
  if (function != isa::Function::query) guest.read(std::as_writable_bytes(std::span(&block, 1)));
  if (request.gr1 % 8 != 0) {
    return trap(fmt::format("{}: the parameter block must start on an 8-byte boundary, and is at {:#x}",
                            isa::function_name(function), request.gr1));
  }
  if (function == isa::Function::query) {
    store_block(guest, request.gr1, executor.query());
    return ending_with(request, {});
  }

  swap_fields(block);
  const isa::Completion verdict = sim::validate_guest_block(config_, function, block);
  if (verdict.exception != isa::DataException::none) return trap(verdict.detail);
  if (verdict.condition == isa::ConditionCode::rejected) return reject(request, block, verdict);

  const Execution execution = executor.plan(function, block);
  const bool range_violation = executor.compute(guest, execution, block);
  timeline_.add_conversions(request.thread, counts_.take(request.thread));
  timeline_.add_execution(request.thread, execution, range_violation);

  const bool is_partial = execution.after.is_partial();
  if (!is_partial) executor.store(guest);
  if (is_partial || (block.flags & isa::ParameterBlock::kContinuationFlag) != 0) {
    firmware::save_progress(execution.after, block);
    store_block(guest, request.gr1, block);
  }
  return ending_with(request,
                     {.condition = is_partial ? isa::ConditionCode::partial : isa::ConditionCode::complete,
                      .range_violation = range_violation});
}

Command Service::reject(const Request& request, const isa::ParameterBlock& block,
                        const isa::Completion& verdict) {
  timeline_.add_rejection();
  static const sim::Config z17 = sim::Config::load("z17");
  const bool needs_z17 =
      config_.settings().generation == isa::Generation::z16 &&
      sim::validate_guest_block(z17, function_of(request), block).response != verdict.response;
  warn(fmt::format("{} (response code {:04X}){}", verdict.detail, static_cast<int>(verdict.response),
                   needs_z17 ? ". It needs the z17: use --device z17" : ""));
  return ending_with(request, verdict);
}

Command Service::trap(const std::string& reason) {
  options_.on_error(reason + ". As on hardware, the program gets SIGILL");
  const std::lock_guard lock(mutex_);
  seen_.explains_sigill = true;
  return {.action = Action::trap};
}

Command Service::take_note(Connection& guest, const Request& request) {
  if (request.topic == Topic::bad_address) {
    options_.on_error(describe_bad_address(function_of(request), guest.read_words<Command>()));
    return {.action = Action::finish};
  }
  std::string path(std::min(request.payload_bytes, kMaxPayloadBytes), '\0');
  guest.read(std::as_writable_bytes(std::span(path)));
  // The guest knows the program itself only by a link.
  if (path == "/proc/self/exe" || std::filesystem::path(path).filename() == kProgramFile)
    path = options_.command.at(0);
  if (request.topic == Topic::no_sections)
    warn(fmt::format("'{}' has no section headers, so it cannot use the accelerator; strip it less", path));
  const std::lock_guard lock(mutex_);
  seen_.is_loaded |= request.topic == Topic::loaded;
  seen_.explains_sigill |= request.topic == Topic::no_sections;
  if (request.topic == Topic::z17_code && seen_.z17_file.empty()) seen_.z17_file = path;
  return {.action = Action::finish};
}

void Service::warn(const std::string& message) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string>& warnings = seen_.warnings;
  if (warnings.size() < kMaxWarnings && std::ranges::find(warnings, message) == warnings.end())
    warnings.push_back(message);
}

std::unique_ptr<Executor> Service::borrow_executor() {
  const std::lock_guard lock(mutex_);
  if (idle_executors_.empty()) return std::make_unique<Executor>(config_, options_);
  std::unique_ptr<Executor> executor = std::move(idle_executors_.back());
  idle_executors_.pop_back();
  return executor;
}

Observations Service::finish() {
  for (const CountsSlot& slot : counts_.take_all()) timeline_.add_conversions(slot.thread, slot.executed);
  const std::lock_guard lock(mutex_);
  return seen_;
}

}  // namespace nnpa::s390x
