// Translates a request for mxc 1.0 back into a policy. This is used only on requests that dshc itself has
// written, to find their gaps. In mxc the entry with the deepest path wins, so deeper
// entries become exceptions.
#include "compiler/import/paths.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/items/endpoint.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

Entries mxc_paths(const Node& list) {
  Entries entries;
  for (const Node& path : list.elements()) {
    std::string text = path.string();
    if (starts_with_drive(text)) std::ranges::replace(text, '\\', '/');
    entries.push_back({starts_with_drive(text) ? path_entry("/" + text, path.span, false).text.substr(1)
                                               : path_entry(text, path.span, false).text,
                       path.span});
  }
  return entries;
}

Entries mxc_endpoints(const Node& rule) {
  Entries entries;
  for (const Node& port : rule["ports"].elements()) {
    const std::string host =
        rule["to"].is_null() ? "*" : bracketed(rule["to"].elements().front()["cidr"].string());
    entries.push_back(
        {sformat("{}://{}:{}-{}", port["protocol"].string(), host, port["port"].text, port["endPort"].text),
         rule.span});
  }
  return entries;
}

}  // namespace

void read_mxc(Draft& draft) {
  const Node top = read_json(draft.original());
  const Entries readable = mxc_paths(top["filesystem"]["readonlyPaths"]);
  const Entries writable = mxc_paths(top["filesystem"]["readwritePaths"]);
  draft.rule("allow read", readable);
  for (const Entry& root : writable) draft.rule("allow write", {root}, lying_in(readable, root));
  for (const Entry& deny : mxc_paths(top["filesystem"]["deniedPaths"]))
    draft.rule("deny read", {deny}, lying_in(readable + writable, deny, true));
  draft.rule("allow exec", {{"any"}});
  const Node& egress = top["network"]["egress"];
  if (egress["default"].string() == "allow") draft.rule("allow connect", {{"any", egress.span}});
  for (const Node& rule : egress["allow"].elements()) draft.rule("allow connect", mxc_endpoints(rule));
  for (const Node& rule : egress["deny"].elements()) draft.rule("deny connect", mxc_endpoints(rule));
  if (const Node& ingress = top["network"]["ingress"]["default"]; ingress.string() == "allow")
    draft.rule("allow listen", {{"any", ingress.span}});
}

}  // namespace dshc::import
