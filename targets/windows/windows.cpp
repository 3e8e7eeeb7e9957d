#include "targets/windows/windows.hpp"

#include "grammar/support/text.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/network.hpp"

namespace dshc::windows {

std::string lower(const Request& request, Gaps& gaps) {
  const Meaning& meaning = request.meaning;
  const std::vector<Entry> entries = plan_entries(meaning, gaps);
  for (const Axis axis : kFileAxes) {
    add_late_paths(meaning, axis, named_trees(meaning, axis), gaps);
  }
  add_creatable_paths(meaning, named_trees(meaning, Axis::kWrite), gaps);
  for (const Axis axis : {Axis::kConnect, Axis::kListen}) {
    add_port_filter_gaps(meaning, axis, on_every_host(open_ports(meaning, axis)), gaps);
  }
  for (const Term& term : meaning.allows(Axis::kSocket)) {
    gaps.add("hidden-socket", &term, Axis::kSocket,
             (term.set & meaning.allowed(Axis::kSocket)) - meaning.allowed(Axis::kWrite),
             [](const std::string& witness) {
               return sformat("connecting to `{}` takes write access, which the policy does not give",
                              witness);
             });
  }
  add_environment_gap(meaning, gaps);
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
    gaps.add(
        "ambient-access", nullptr, axis, meaning.everything(axis) - meaning.allowed(axis),
        "the account also has what Windows grants to every user, such as C:/ProgramData, pipes and loopback");
  }
  const std::string manifest = write_manifest(meaning, entries, gaps);
  return request.format == "ps1" ? write_script(manifest, gaps) : manifest;
}

}  // namespace dshc::windows
