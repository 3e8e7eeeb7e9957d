// What the language server needs for an editor: checking text that has not been saved, and files in which the
// standard library can be opened.
#pragma once

#include "driver/policies/loading.hpp"

namespace dshc::driver {

/// A policy that is open in an editor.
struct Buffer {
  /// The file's absolute path, or for text that has no file any other name.
  std::string name;
  std::string text;
  /// Whether another policy in the repository uses the file. Finding that out takes a search, so the answer
  /// is kept until the caller resets it.
  std::optional<bool> is_used{};
};

struct CheckedBuffer {
  /// Holds the statements that did parse, even if there are errors.
  std::unique_ptr<const Policy> policy;
  /// As `check` would report them.
  Diagnostics findings;
};

/// The files that the text uses are read from the host.
CheckedBuffer check_buffer(const Context& context, Buffer& buffer);

/// The path of a read-only file in the user's cache that holds a module of the standard library. The file is
/// written if it is missing or differs. Throws Failure.
std::string copy_of_module(const Context& context, const Source& module);

}  // namespace dshc::driver
