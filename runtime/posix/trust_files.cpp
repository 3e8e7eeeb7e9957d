#include "runtime/posix/trust_files.hpp"

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {

void require_trust_files_visible(const EffectivePolicy& effective, const std::string& directory) {
  if (const Term* term = effective.restricting(Axis::kRead, directory)) {
    throw Failure(sformat("a `credential` needs the command to read certificates in `{}`, which {} rules out",
                          parent_of(directory), term->item->mention.place()),
                  "set TMPDIR to another directory");
  }
}

Environment write_trust_files(const std::string& directory, const std::string& authority,
                              const TrustedRoots& roots) {
  const std::string all = all_roots_file(directory);
  const std::string further = directory + "/further-roots.pem";
  write_private_file(further, authority + roots.of_caller + roots.of_policy);
  write_private_file(all, authority + roots.of_caller + roots.of_policy + roots.of_system);
  Environment variables;
  for (const char* name : kTrustVariables) variables[name] = all;
  for (const char* name : kFurtherTrustVariables) variables[name] = further;
  return variables;
}

}  // namespace dshc::runtime
