// What every function of the driver is given: the machine to work on, and somewhere to report to.
//
// The driver holds each command's pipeline and safety rules. It never prints, never exits, and reaches the
// operating system only through these interfaces, so any program can use it, and tests can run it in memory.
#pragma once

#include "compiler/host/file_system.hpp"
#include "driver/observer.hpp"

namespace dshc::runtime {
class Network;
class Runtime;
}  // namespace dshc::runtime

namespace dshc::driver {

struct Context {
  Host& host;
  /// Null where no sandbox can be started.
  runtime::Runtime* runtime;
  runtime::Network& network;
  Observer& observer;

  /// A new view of the host's files, with nothing cached. Throws Failure unless `root` is a directory.
  [[nodiscard]] FileSystem files(const std::string& root = "/") const {
    return FileSystem(host, &observer, root);
  }
};

/// How a request ended. A function of the driver may also throw Failure, which means kCannotAnswer.
enum class Status {
  kCannotAnswer,
  /// The answer is no: the policy has an error, the access is denied, the change widens the sandbox.
  kNo,
  kYes,
};

}  // namespace dshc::driver
