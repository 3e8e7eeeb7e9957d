#include "cli/render/html/card_page.hpp"

#include "cli/render/html/page.hpp"
#include "cli/render/html/page_data.hpp"
#include "compiler/reporting/quotation.hpp"

namespace dshc::cli {
namespace {

constexpr std::string_view kCardBody =
#include "embedded/cli/render/html/card_page.html.inc"
    ;
constexpr std::string_view kCardStyle =
#include "embedded/cli/render/html/card_page.css.inc"
    ;
constexpr std::string_view kCardScript =
#include "embedded/cli/render/html/card_page.js.inc"
    ;

}  // namespace

std::string card_page(const driver::Question& question, const std::string& answer_path,
                      unsigned seconds_left) {
  // No policy is given, so that no credential is masked: the person must see exactly what is to be approved.
  PageData data({});
  const PageData::Ref gains = data.list(question.notable_gains(), [&](const Change& gain) {
    const bool has_rule = !gain.allowing.empty();
    return data.object({{"axis", gain.axis},
                        {"example", gain.witness},
                        {"place", has_rule ? gain.allowing.back().place() : ""},
                        {"rule", has_rule ? quote({&question.policy}, gain.allowing.back()) : ""}});
  });
  const PageData::Ref root = data.object({{"policy", question.policy.source().name()},
                                          {"from", question.from.name},
                                          {"to", question.to.name},
                                          {"unconfined", question.to.unconfined},
                                          {"reason", question.reason},
                                          {"command", question.command_line()},
                                          {"directory", question.directory},
                                          {"writableProgram", question.writable_program.value_or("")},
                                          {"gains", gains},
                                          {"truncated", question.added.truncated},
                                          {"answerPath", answer_path},
                                          {"secondsLeft", std::to_string(seconds_left)}});
  return html_of({.title = "Approve a wider sandbox?",
                  .body = kCardBody,
                  .style = kCardStyle,
                  .scripts = {kCardScript},
                  .data = data.json(root),
                  .fallback = "This card needs JavaScript. Without it, the answer is no.",
                  .talks_to_server = true});
}

}  // namespace dshc::cli
