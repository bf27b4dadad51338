// Keeps work that the user did not ask for out of the log.
#pragma once

namespace nnpa::log {

/// While it lives, this thread logs nothing.
class Silence {
 public:
  Silence();
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence();

 private:
  bool was_silent_;
};

}  // namespace nnpa::log
