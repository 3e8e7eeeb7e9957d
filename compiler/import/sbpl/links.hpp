// On macOS, /tmp, /var and /etc are links into /private. Seatbelt matches real paths, so no file that it is
// asked about lies beneath them.
#pragma once

#include "compiler/import/draft.hpp"
#include "compiler/import/sbpl/profile.hpp"

namespace dshc::sbpl {

bool is_at_or_beneath_link(const std::string& path);

/// Warns of each filter on a path beneath a link, unless the profile says the same of the real path.
void warn_of_links(import::Draft& draft, const std::vector<Rule>& rules);

}  // namespace dshc::sbpl
