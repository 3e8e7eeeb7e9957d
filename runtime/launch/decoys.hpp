// The throwaway files, sockets and ports on which `verify` tries a sandbox.
#pragma once

#include "targets/probes/plan.hpp"

namespace dshc::runtime {

/// A decoy could not be made, so nothing can be concluded about the sandbox.
class DecoyError : public Error {
 public:
  using Error::Error;
};

/// The sockets listen, and the files stay, for as long as this object lives. Methods throw DecoyError.
class Decoys : public probes::Stage {
 public:
  /// The real path of the new directory in which to make the decoys.
  [[nodiscard]] virtual const std::string& root() const = 0;

  virtual void remove_file(const std::string& path) = 0;
  /// Writes a new file beside `path` and renames it over `path`, as editors save.
  virtual void save_by_rename(const std::string& path) = 0;

  /// Takes a datagram from a UDP port that hold_port() has opened, and says whether one was waiting. A
  /// sender cannot tell whether its datagram got out of the sandbox, so only this end knows.
  [[nodiscard]] virtual bool take_datagram(const std::string& port) = 0;

  /// The start of a command line that runs the probe, for a sandbox that dshc does not start itself. If
  /// `copy` is given, the probe's program is copied to that path and run from there.
  [[nodiscard]] virtual std::vector<std::string> probe_command(const std::optional<std::string>& copy) = 0;
};

}  // namespace dshc::runtime
