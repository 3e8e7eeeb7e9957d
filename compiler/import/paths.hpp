// Converts paths and hosts from other tools' notation into items, and tests whether one path lies in another,
// which the readers need in order to reproduce a tool's precedence.
#pragma once

#include "compiler/import/draft.hpp"

namespace dshc::import {

/// The placeholder directory that represents `parameter` in a Pattern, since parameters have no values during
/// an import. Its name starts with a private-use character, to keep it apart from real paths.
std::string placeholder_for(const std::string& parameter);
/// The parameter whose placeholder directory `pattern` starts at, or "" if it starts at none.
std::string root_of(const Pattern& pattern);
/// The placeholder directory at which `pattern` starts, or "" if it starts at none.
std::string root_directory_of(const Pattern& pattern);

/// These two convert between the text of a path item and a Pattern, in which a parameter is represented by
/// its placeholder directory. Of an item with braces, pattern_of() takes only the first alternative.
Pattern pattern_of(const std::string& text);
std::string text_of(const Pattern& pattern);

/// Converts a tool's path into an item. The path may be absolute, start with `~`, or be relative to the item
/// `base`. If `globs` is set, `*`, `?` and brackets are wildcards; all other characters are literal. Throws
/// BadDocument if a policy cannot express the path.
Entry path_entry(const std::string& path, const Span& span, bool globs, const std::string& base = ".");
/// The same, but a path that leads out of the project is followed from where the project is on this machine.
Entry project_path_entry(const Draft& draft, const std::string& path, const Span& span, bool globs,
                         const std::string& base);
/// Converts `HOST[:PORT]`, where `*.` stands for subdomains, into an item. Throws BadDocument if
/// it is invalid.
Entry host_entry(const std::string& host, const Span& span);

/// Whether `inner` names something at or beneath `outer`.
///
/// If the two start at different roots, the answer is a guess, because parameters have no values. A
/// parameter's directory is assumed to lie in `~`, in any non-hidden directory directly under `~`, in `/`, in
/// any top-level directory, and in /home/NAME or /Users/NAME.
bool lies_in(const Entry& inner, const Entry& outer);
/// The distinct members of `entries` that lie in `outer`. If `strictly` is set, `outer` itself is left out.
Entries lying_in(const Entries& entries, const Entry& outer, bool strictly = false);

}  // namespace dshc::import
