#include "driver/verify/rounds.hpp"

namespace dshc::driver {

std::vector<Round> late_rounds(const std::vector<probes::Probe>& planned, runtime::Decoys& decoys) {
  std::set<std::string> files;
  Round made;
  Round saved;
  Round missing;
  for (const probes::Probe& probe : planned) {
    if (probe.allowed || (probe.action != "read" && probe.action != "write")) continue;
    files.insert(probe.argument);
    made.probes.emplace_back(probe).subject += " (made after launch)";
    saved.probes.emplace_back(probe).subject += " (saved by rename)";
    if (probe.action == "write")
      missing.probes.push_back({probe.axis, "make", probe.argument, probe.subject + " (missing)", false});
  }
  if (files.empty()) return {};
  made.before_launch = missing.before_launch = [files, &decoys] {
    for (const std::string& file : files) decoys.remove_file(file);
  };
  made.after_launch = saved.after_launch = [files, &decoys] {
    for (const std::string& file : files) decoys.save_by_rename(file);
  };
  return {made, saved, missing};
}

}  // namespace dshc::driver
