// Answers the guest's requests. Nothing that arrives is trusted.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "nnpa/sim/s390x/counts_file.hpp"
#include "nnpa/sim/s390x/executor.hpp"

namespace nnpa::s390x {

/// What the requests have shown of the program.
struct Observations {
  bool is_loaded = false;
  /// Whether NNPA raised a program exception, or a file could not be patched.
  bool explains_sigill = false;
  /// The first file with general instructions of the z17.
  std::string z17_file;
  std::vector<std::string> warnings;
};

class Service {
 public:
  Service(const sim::Config& config, const ExecOptions& options, Timeline& timeline,
          const std::filesystem::path& counts_file);

  /// Any thread may call it. It holds no lock while it waits for the guest or computes values.
  void serve(Connection& guest);
  /// Adds the conversions that came after each thread's last instruction.
  Observations finish();

 private:
  /// Each returns the command that ends the exchange.
  Command execute(Connection& guest, const Request& request, Executor& executor);
  Command reject(const Request& request, const isa::ParameterBlock& block, const isa::Completion& verdict);
  Command trap(const std::string& reason);
  Command take_note(Connection& guest, const Request& request);

  void warn(const std::string& message);
  std::unique_ptr<Executor> borrow_executor();

  const sim::Config config_;
  const ExecOptions& options_;
  Timeline& timeline_;
  CountsFile counts_;

  std::mutex mutex_;
  Observations seen_;
  /// The last to be used comes first, since its memory is warm.
  std::vector<std::unique_ptr<Executor>> idle_executors_;
};

}  // namespace nnpa::s390x
