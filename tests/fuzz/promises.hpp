// What the fuzz targets share: ways to state a property that must hold for any input.
#pragma once

#include <optional>
#include <stdexcept>

#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/error.hpp"
#include "grammar/support/text.hpp"

namespace fuzz {

/// Throws an exception that no target catches, unless the property `what` is `kept`.
inline void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(dshc::sformat("broken promise: {}", std::string_view(what)));
}

/// Checks that `take` finds the same messages whether the bytes come at once or one by one.
template <typename Take>
void take_both_ways(const std::string& bytes, Take take) {
  const auto in_steps_of = [&](std::size_t step) {
    std::vector<std::string> messages;
    std::string input;
    try {
      for (std::size_t at = 0; at < bytes.size(); at += step) {
        input += bytes.substr(at, step);
        while (const std::optional<std::string> message = take(input, messages.size()))
          messages.push_back(*message);
      }
    } catch (const dshc::Failure&) {
      messages.emplace_back("refused");
    }
    return messages;
  };
  promise(in_steps_of(1) == in_steps_of(bytes.size()), "messages do not depend on how the bytes arrive");
}

inline void check_diagnostics(const dshc::Diagnostics& diagnostics) {
  for (const dshc::Diagnostic& each : diagnostics) {
    const dshc::Span span = each.span.as_written();
    promise(span.source != nullptr && span.begin <= span.end && span.end <= span.source->text().size(),
            "a diagnostic has a place");
    promise(!each.message.empty() && !each.help.empty(), "a diagnostic has a cause and a remedy");
  }
}

}  // namespace fuzz
