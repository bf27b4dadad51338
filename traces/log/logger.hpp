// The library's log. Only a program that reads it needs spdlog's headers.
#pragma once

#include <memory>

namespace spdlog {
class logger;
}

namespace nnpa {

/// The logger named "nnpa". It is silent until the host adds a sink, and it is not in spdlog's registry.
///
/// Change its sinks only while no other thread is in the library; its level may change at any time. In a
/// child of fork the level starts as `off`, because a thread of the parent may have held a sink's lock.
std::shared_ptr<spdlog::logger> library_logger();

}  // namespace nnpa
