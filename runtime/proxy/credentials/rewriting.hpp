// The rules for the heads of requests to a credential's origin, and of their replies. No socket is touched
// here.
#pragma once

#include "runtime/launch/credentials.hpp"
#include "runtime/proxy/credentials/scrubber.hpp"
#include "runtime/proxy/http_message.hpp"

namespace dshc::proxy {

/// The head to send to `origin` for `request`. In its headers each of `keys` has taken its placeholder's
/// place, and `scrubber` is told how to undo that in Basic authentication. It asks for a reply that is not
/// compressed. Throws BadRequest if the request names another site.
HttpHead with_keys(HttpHead request, const WebOrigin& origin, const std::vector<runtime::HeldKey>& keys,
                   Scrubber& scrubber);

/// Throws BadRequest if what follows the head of `reply` could hide a key from a Scrubber.
void require_readable(const HttpHead& reply, bool has_body, bool is_to_upgrade);

}  // namespace dshc::proxy
