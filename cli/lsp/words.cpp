#include "cli/lsp/words.hpp"

#include <array>
#include <cctype>

namespace dshc::lsp {
namespace {

constexpr std::array<Gloss, 37> kGlossary{{
    {"allow", true, "`allow AXES ITEMS [except ITEMS]` grants, unless a deny covers the same."},
    {"deny", true, "`deny AXES ITEMS [except ITEMS]` beats every allow, in any file and any order."},
    {"use", true, "`use STRING` adds a standard module, or a file by its path from this one."},
    {"set", true, "`set NAME = ITEMS` names a list of items."},
    {"param", true, "`param NAME [from env] [= STRING]` declares a value that `-D` can give."},
    {"secret", true, "`secret [env | service] ITEMS` classifies; reaching a secret is then an error."},
    {"expose", true, "`expose [env | service] ITEMS because STRING` declassifies. It grants nothing."},
    {"setenv", true, "`setenv VARIABLE = STRING` sets a variable after filtering."},
    {"credential", true,
     "`credential VARIABLE [from STRING] for ITEMS` has the proxy add a key to requests."},
    {"create", true, "`create ITEMS` names directories that a launcher makes when they are missing."},
    {"mode", true, "`mode NAME { ... }` declares a mode, with rules of its own."},
    {"default", true, "`default mode NAME` chooses the mode to start in."},
    {"escalate", true, "`escalate A -> B` lets a call in mode A ask a person for the wider mode B."},
    {"approval", true, "`approval never` refuses every escalation."},
    {"when", true, "`when SYSTEM { ... }` and `when mode NAME { ... }` limit statements to those."},
    {"assert", true, "`assert (allow | deny) AXES ITEMS` is proved by every check."},
    {"accept", true, "`accept CODE [on TARGET] [for ITEMS] because STRING` acknowledges a warning or a gap."},
    {"systems", true, "`systems SYSTEM, ...` says where the policy is meant to hold."},
    {"ceiling", true, "`ceiling STRING` names a policy that this one may never exceed."},
    {"read", false, "File contents and directory listings. Allowing `write` allows this too."},
    {"write", false, "Creating, changing, renaming and deleting. What cannot be read cannot be written."},
    {"exec", false, "Starting a program file, which must be readable too."},
    {"socket", false, "Connecting to another process's Unix socket file."},
    {"connect", false, "Outgoing IP traffic, to `HOST[:PORT]`."},
    {"listen", false, "Incoming IP traffic, on `HOST[:PORT]`."},
    {"env", false, "Variables that are passed to the program."},
    {"service", false, "Mach services, on macOS."},
    {"any", false, "Everything on the axis."},
    {"none", false, "Nothing, on purpose. Other files may still add."},
    {"secrets", false, "Every `secret`, less every `expose`."},
    {"except", false, "Takes items out of this rule alone."},
    {"because", false, "The reason, which reports show to reviewers."},
    {"unconfined", false, "The mode lifts every axis but `env`."},
    {"HOME", false, "The user's home directory, also written `~`."},
    {"WORKSPACE", false, "The project: the nearest directory that holds `.git`. Relative paths start here."},
    {"TMPDIR", false, "The temporary directory; under `dshc run`, a private one."},
    {"GIT_DIR", false, "`$WORKSPACE/.git`, or the main repository of a linked worktree."},
}};

}  // namespace

std::span<const Gloss> glossary() { return kGlossary; }

bool in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-' ||
         static_cast<unsigned char>(c) >= 0x80;
}

Span word_around(const Source& source, std::size_t offset, bool (*belongs)(char)) {
  Span span{&source, offset, offset};
  while (span.begin > 0 && belongs(source.text()[span.begin - 1])) --span.begin;
  while (span.end < source.text().size() && belongs(source.text()[span.end])) ++span.end;
  return span;
}

bool in_parameter(char c) { return (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_'; }

bool follows_dollar(const Span& span) {
  const std::string_view before(span.source->text().data(), span.begin);
  return before.ends_with('$') || before.ends_with("${");
}

}  // namespace dshc::lsp
