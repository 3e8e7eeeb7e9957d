#include "targets/landlock/landlock.hpp"

#include "grammar/documents/json.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/network.hpp"

namespace dshc::landlock {
namespace {

/// The highest Landlock ABI that each of the other loaders' formats can express.
constexpr unsigned kLandlockconfigAbi = 6;
constexpr unsigned kLandlockRunAbi = 5;

std::string write_json(const Ruleset& ruleset) {
  std::vector<Json> paths;
  paths.reserve(ruleset.paths.size());
  for (const PathRule& rule : ruleset.paths) {
    paths.push_back(Json::object({{"path", rule.path}, {"access", names_of(kFileRights, rule.access)}}));
  }
  std::vector<Json> ports;
  ports.reserve(ruleset.ports.size());
  for (const auto& [port, access] : ruleset.ports) {
    ports.push_back(Json::object({{"port", std::size_t{port}}, {"access", names_of(kNetRights, access)}}));
  }
  const Json handled = Json::object({{"fs", names_of(kFileRights, ruleset.handled_files)},
                                     {"net", names_of(kNetRights, ruleset.handled_net)},
                                     {"scoped", names_of(kScopes, ruleset.scoped)}});
  return Json::object({{"format", ruleset.portable ? "dshc.landlock-portable/1" : "dshc.landlock/1"},
                       {"abi", std::size_t{ruleset.abi}},
                       {"handled", handled},
                       {"paths", paths},
                       {"ports", ports}})
      .document();
}

}  // namespace

void add_metadata_gap(const EffectivePolicy& effective, Gaps& gaps) {
  gaps.add(Code::kMetadata, nullptr, Axis::kWrite,
           effective.everything(Axis::kWrite) - effective.allowed(Axis::kWrite),
           "chmod, chown, times and extended attributes are not confined");
}

void add_file_gaps(const EffectivePolicy& effective, const Ruleset& ruleset, Mask filtered, Gaps& gaps) {
  const Set unwritable = effective.everything(Axis::kWrite) - effective.allowed(Axis::kWrite);
  if (ruleset.abi == 1) {
    gaps.add(Code::kNoReparenting, nullptr, Axis::kWrite, effective.allowed(Axis::kWrite),
             "ABI 1 lets no file be renamed or linked into another directory");
  }
  if (((ruleset.handled_files | filtered) & kTruncate) == 0) {
    gaps.add(Code::kOldKernel, nullptr, Axis::kWrite, unwritable,
             sformat("ABI {} lets any file be truncated", ruleset.abi));
  }
  if (((ruleset.handled_files | filtered) & kResolveUnix) == 0) {
    gaps.add(Code::kOldKernel, nullptr, Axis::kSocket,
             effective.everything(Axis::kSocket) - effective.allowed(Axis::kSocket),
             sformat("ABI {} leaves socket files{} reachable", ruleset.abi,
                     ruleset.scoped == 0 ? " and abstract sockets" : ""));
  }
}

std::string lower(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  const bool files_only = request.format == "landlock-run";
  const unsigned abi = std::min(request.abi, files_only                           ? kLandlockRunAbi
                                             : request.format == "landlockconfig" ? kLandlockconfigAbi
                                                                                  : request.abi);
  Ruleset ruleset{abi, known_to(kFileRights, abi), 0, known_to(kScopes, abi)};
  add_environment_gap(effective, gaps);
  add_metadata_gap(effective, gaps);
  add_file_gaps(effective, ruleset, 0, gaps);
  if (files_only) {
    add_unfiltered_network(effective, request.format, gaps);
    add_exec_filter(effective, request.format, gaps);
  } else {
    plan_ports(effective, 0, ruleset, gaps);
    for (const Axis axis : {Axis::kConnect, Axis::kListen}) {
      gaps.add(Code::kOtherProtocols, nullptr, axis, any_endpoint() - effective.allowed(axis),
               "Multipath TCP, `listen` without `bind`, ICMP and other protocols are not confined");
    }
  }
  const Mask granted = ruleset.handled_files & ~(files_only ? kExecute : 0);
  if (request.portable) {
    ruleset.portable = true;
    ruleset.paths = plan_portable_paths(effective, granted, gaps);
  } else if (request.view != nullptr) {
    ruleset.paths = plan_paths(*request.view, granted, false, gaps).rules;
    add_view_gaps(*request.view, gaps);
  } else {
    for (const Axis axis : kPathAxes) add_late_paths(effective, axis, named_trees(effective, axis), gaps);
    return "";
  }
  for (const PathRule& rule : ruleset.paths) require_utf8(effective.policy(), rule.path);
  if (files_only) return write_landlock_run(ruleset);
  return request.format == "landlockconfig" ? write_landlockconfig(ruleset) : write_json(ruleset);
}

}  // namespace dshc::landlock
