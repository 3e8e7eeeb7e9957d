#include "driver/analysis/report_file.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"
#include "driver/compile/overwriting.hpp"
#include "driver/policies/discovery.hpp"
#include "driver/policies/project.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

bool is_name_of_policy_file(const std::string& path) {
  return has_policy_extension(path) || name_of(path) == kProjectFile;
}

}  // namespace

void save_report(const Context& context, const std::string& path, std::string report,
                 const std::vector<std::string>& inputs) {
  // Writing to a link replaces its target, so that name counts too.
  const std::string target = comparable_path(context.host, path);
  if (is_name_of_policy_file(path) || is_name_of_policy_file(target) ||
      KeptFiles(context.host, inputs).would_be_replaced_by(path))
    throw Failure(sformat("writing `{}` would overwrite a policy", path), "choose another file");
  context.host.stage(path, std::move(report))->commit();
}

}  // namespace dshc::driver
