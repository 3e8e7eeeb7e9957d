#include "driver/verify/verify.hpp"

#include "cli/commands/commands.hpp"
#include "cli/render/verification.hpp"

namespace dshc::cli {

int verify_command(const driver::Context& context, const Options& options) {
  const bool json = driver::chosen_format(options.format, {"text", "json"}) == "json";
  if (options.targets.size() > 1) throw Failure("`verify` tries one target", "give `--target` once");
  driver::VerifyRequest request{
      .path = policy_operand(context, options),
      .choices = choices_of(options),
      .from = options.from,
      .sandbox = {.abi = options.abi.value_or(kLatestLandlockAbi), .live = options.live},
      .launcher = options.launcher,
      .timeout = options.timeout,
      .emit_script = options.emit_script,
      .results = options.results};
  if (!options.targets.empty()) {
    const std::string& name = options.targets.front();
    // The driver says which targets it can verify, and how. For an unknown name, backend_named suggests one.
    const auto known = find_target(name);
    request.sandbox.target = known ? *known : driver::backend_named(name, driver::launch_system(context));
  }

  const driver::VerifyResult result = driver::verify(context, request);
  const bool verified = result.verification.outcome == probes::Verification::Outcome::kVerified;
  if (options.emit_script) {
    print(result.script.value_or(""));
  } else if (json) {
    print(verification_as_json(result.verification));
  } else if (!options.quiet || !verified) {
    print(verification_as_text(result.verification, Style(context.host, Stream::kOut)));
  }
  return exit_status(result.status);
}

}  // namespace dshc::cli
