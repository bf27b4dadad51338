#include "nnpa/runtime/graph/string_pool.hpp"

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa::string_pool {
namespace {

struct Entry {
  std::string text;
  std::size_t owners = 0;
};

struct Pool {
  std::mutex mutex;
  std::unordered_map<Handle, Entry> entries{{0, {"", 1}}};
  /// The keys look at the entries' text.
  std::unordered_map<std::string_view, Handle> handles{{"", 0}};
  Handle next = 1;

  Entry& at(Handle handle) {
    const auto found = entries.find(handle);
    require(found != entries.end(), "an element of a string tensor refers to no string");
    return found->second;
  }
};

// It is never destroyed, since a tensor in static storage may outlive any other object.
Pool& pool() {
  static Pool* const instance = new Pool;
  return *instance;
}

class Share {
 public:
  Share() = default;
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;

  ~Share() {
    Pool& all = pool();
    const std::scoped_lock lock(all.mutex);
    for (const Handle handle : handles_) {
      const auto entry = all.entries.find(handle);
      if (--entry->second.owners != 0) continue;
      all.handles.erase(entry->second.text);
      all.entries.erase(entry);
    }
  }

  /// The caller holds the pool's mutex.
  void add(Handle handle) {
    if (handles_.contains(handle)) return;
    Entry& entry = pool().at(handle);
    handles_.insert(handle);
    ++entry.owners;
  }

 private:
  std::unordered_set<Handle> handles_;
};

}  // namespace

Owner intern(const std::vector<std::string>& strings, Handle* handles) {
  auto owner = std::make_shared<Share>();
  Pool& all = pool();
  const std::scoped_lock lock(all.mutex);
  for (const std::string& string : strings) {
    auto known = all.handles.find(string);
    if (known == all.handles.end()) {
      const Handle handle = all.next++;
      known =
          all.handles.emplace(all.entries.emplace(handle, Entry{string}).first->second.text, handle).first;
    }
    owner->add(*handles++ = known->second);
  }
  return owner;
}

Owner share(std::span<const Handle> handles) {
  auto owner = std::make_shared<Share>();
  const std::scoped_lock lock(pool().mutex);
  for (const Handle handle : handles) owner->add(handle);
  return owner;
}

std::vector<std::string> read(std::span<const Handle> handles) {
  std::vector<std::string> strings;
  strings.reserve(handles.size());
  const std::scoped_lock lock(pool().mutex);
  for (const Handle handle : handles) strings.push_back(pool().at(handle).text);
  return strings;
}

}  // namespace nnpa::string_pool
