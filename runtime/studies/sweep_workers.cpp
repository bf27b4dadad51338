// A pool of forked workers, each on a socket: a point goes out, and a row comes back.
#include "nnpa/runtime/studies/sweep_workers.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <list>
#include <system_error>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/studies/sweep_table.hpp"
#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa {
namespace {

/// One packet: 'F', the figures' bytes and the warning; 'R' and the reason; or 'U' and why it is unfinished.
constexpr std::size_t kMaxRowPacket = 4096;

template <typename Call>
auto retrying(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

[[noreturn]] void fail_in_pool() {
  fail("cannot run a worker process: ", std::generic_category().message(errno));
}

std::string packet_for(const Sweep& sweep, std::size_t point) {
  try {
    const SweepRow row = sweep.run(point);
    if (!row.is_valid()) return 'R' + row.reason;
    return 'F' +
           std::string(reinterpret_cast<const char*>(row.figures.data()),
                       row.figures.size() * sizeof(double)) +
           row.warning;
  } catch (const std::bad_alloc&) {
    return "Uits worker process ran out of memory";
  } catch (const std::exception& error) {
    return text("R", error.what());
  }
}

/// The life of a worker, which ends when its parent closes the socket or dies.
[[noreturn]] void serve_points(const Sweep& sweep, int socket) noexcept {
  std::size_t point = 0;
  while (retrying([&] { return recv(socket, &point, sizeof point, 0); }) == sizeof point) {
    const std::string packet = packet_for(sweep, point).substr(0, kMaxRowPacket);
    retrying([&] { return send(socket, packet.data(), packet.size(), MSG_NOSIGNAL); });
  }
  _exit(0);
}

class SweepWorker {
 public:
  SweepWorker(const Sweep& sweep, const std::list<SweepWorker>& others) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_in_pool();
    process_ = fork();
    if (process_ == 0) {
      // A worker that outlived the sweep would keep the lock on its file.
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      close(ends[0]);
      for (const SweepWorker& other : others) close(other.socket_);
      serve_points(sweep, ends[1]);
    }
    socket_ = ends[0];
    close(ends[1]);
    if (process_ > 0) return;
    close(socket_);
    fail_in_pool();
  }
  SweepWorker(const SweepWorker&) = delete;
  SweepWorker& operator=(const SweepWorker&) = delete;

  ~SweepWorker() {
    close(socket_);
    if (!is_alive()) return;
    kill(process_, SIGKILL);
    reap();
  }

  int socket() const { return socket_; }
  bool is_alive() const { return process_ > 0; }

  void start(std::size_t point) {
    point_ = point;
    // If the worker has died, collect() will say so.
    retrying([&] { return send(socket_, &point, sizeof point, MSG_NOSIGNAL); });
  }

  SweepRow collect(std::size_t figures) {
    std::string packet(kMaxRowPacket, '\0');
    const ssize_t size = retrying([&] { return recv(socket_, packet.data(), packet.size(), 0); });
    if (size <= 0) return {.point = point_, .reason = cause_of_death(), .is_unfinished = true};
    packet.resize(size);
    if (packet.front() != 'F')
      return {.point = point_, .reason = packet.substr(1), .is_unfinished = packet.front() == 'U'};
    SweepRow row{.point = point_,
                 .figures = std::vector<double>(figures),
                 .warning = packet.substr(1 + figures * sizeof(double))};
    std::memcpy(row.figures.data(), packet.data() + 1, figures * sizeof(double));
    return row;
  }

 private:
  int reap() {
    int status = 0;
    retrying([&] { return waitpid(process_, &status, 0); });
    process_ = 0;
    return status;
  }

  std::string cause_of_death() {
    const int status = reap();
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    require(signal != SIGINT && signal != SIGTERM && signal != SIGHUP, "the sweep was interrupted");
    if (signal == 0) return "its worker process ended";
    return text("its worker process ended on signal ", signal,
                signal == SIGKILL ? ", perhaps for lack of memory" : "");
  }

  pid_t process_ = 0;
  int socket_ = -1;
  std::size_t point_ = 0;
};

}  // namespace

void run_in_workers(const Sweep& sweep, std::span<const std::size_t> points, int workers,
                    const std::function<void(SweepRow)>& on_row) {
  const std::size_t count = workers > 0 ? workers : kernels::thread_count();
  std::list<SweepWorker> pool;
  auto next = points.begin();
  std::vector<pollfd> sockets;
  while (next != points.end() || !pool.empty()) {
    while (pool.size() < count && next != points.end()) pool.emplace_back(sweep, pool).start(*next++);
    sockets.clear();
    for (const SweepWorker& worker : pool) sockets.push_back({worker.socket(), POLLIN, 0});
    if (retrying([&] { return poll(sockets.data(), sockets.size(), -1); }) < 0) fail_in_pool();
    auto worker = pool.begin();
    for (const pollfd& socket : sockets) {
      const auto current = worker++;
      if (socket.revents == 0) continue;
      on_row(current->collect(sweep.figures().size()));
      if (current->is_alive() && next != points.end()) {
        current->start(*next++);
      } else {
        pool.erase(current);
      }
    }
  }
}

std::vector<SweepRow> run_sweep(const Sweep& sweep, const SweepRun& run) {
  require(run.shard < run.shards, "there is no shard ", run.shard, " among ", run.shards,
          "; they count from 0");
  std::optional<SweepTable> table;
  std::vector<SweepRow> rows;
  if (!run.csv.empty()) rows = table.emplace(sweep, run.csv).earlier_rows();
  std::erase_if(rows, [&](const SweepRow& row) { return row.point % run.shards != run.shard; });

  std::vector<bool> done(sweep.size());
  for (const SweepRow& row : rows) done[row.point] = true;
  std::vector<std::size_t> pending;
  for (std::size_t point = 0; point < sweep.size(); ++point) {
    if (point % run.shards == run.shard && !done[point]) pending.push_back(point);
  }

  if (table) {
    table->prepare_to_add(pending.size());
    if (const std::string warning = table->warning(); !warning.empty() && run.warn) run.warn(warning);
  }

  const std::size_t total = rows.size() + pending.size();
  if (run.progress) run.progress(rows.size(), total);
  run_in_workers(sweep, pending, run.workers, [&](SweepRow row) {
    if (table && !row.is_unfinished) table->append(row);
    rows.push_back(std::move(row));
    if (run.progress) run.progress(rows.size(), total);
  });
  std::ranges::sort(rows, {}, &SweepRow::point);
  return rows;
}

}  // namespace nnpa
