#include "targets/windows/windows.hpp"

#include "grammar/support/text.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/network.hpp"

namespace dshc::windows {

std::string lower(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  const std::vector<Entry> entries = plan_entries(effective, gaps);
  for (const Axis axis : kFileAxes) {
    add_late_paths(effective, axis, named_trees(effective, axis), gaps);
  }
  add_creatable_paths(effective, named_trees(effective, Axis::kWrite), gaps);
  for (const Axis axis : {Axis::kConnect, Axis::kListen}) {
    add_port_filter_gaps(effective, axis, on_every_host(open_ports(effective, axis)), gaps);
  }
  for (const Term& term : effective.allows(Axis::kSocket)) {
    gaps.add(Code::kHiddenSocket, &term, Axis::kSocket,
             (term.set & effective.allowed(Axis::kSocket)) - effective.allowed(Axis::kWrite),
             [](const std::string& witness) {
               return sformat("connecting to `{}` takes write access, which the policy does not give",
                              witness);
             });
  }
  add_environment_gap(effective, gaps);
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
    gaps.add(
        Code::kAmbientAccess, nullptr, axis, effective.everything(axis) - effective.allowed(axis),
        "the account also has what Windows grants to every user, such as C:/ProgramData, pipes and loopback");
  }
  const std::string manifest = write_manifest(effective, entries, gaps);
  return request.format == "ps1" ? write_script(manifest, gaps) : manifest;
}

}  // namespace dshc::windows
