#include "tests/driver/machine.hpp"

#include "compiler/reporting/quotation.hpp"
#include "grammar/support/text.hpp"

namespace test {

using namespace dshc;

void Transcript::findings(const Policy& policy, const Diagnostics& findings) {
  for (const Diagnostic& finding : findings)
    text += sformat("[{}] {}\n", name_of(finding.code), without_credentials(policy, finding).message);
}

bool Transcript::command_errors(std::string_view bytes) {
  text += bytes;
  return true;
}

void Transcript::command_denied(const Policy& /*policy*/, const Mode& mode,
                                const runtime::DenialReport& report) {
  text += sformat("denied in mode {}\n", mode.name);
  for (const runtime::ExplainedDenial& denial : report.denials)
    text += sformat("  {} {}\n", name_of(denial.axis), denial.path);
}

std::string Machine::run() {
  try {
    return "status " + std::to_string(driver::run(context, request));
  } catch (const Failure& failure) {
    return "not run: " + failure.message();
  }
}

std::string failure_of(const std::function<void()>& step) {
  try {
    step();
    return "(no failure)";
  } catch (const Failure& failure) {
    return failure.message();
  }
}

}  // namespace test
