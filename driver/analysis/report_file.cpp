#include "driver/analysis/report_file.hpp"

#include "driver/compile/overwriting.hpp"

namespace dshc::driver {

void save_report(const Context& context, const std::string& path, std::string report,
                 const std::vector<std::string>& inputs) {
  require_policies_kept(context.host, path, inputs);
  context.host.stage(path, std::move(report))->commit();
}

}  // namespace dshc::driver
