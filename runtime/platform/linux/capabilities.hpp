// Giving up root's capabilities.
#pragma once

namespace dshc::runtime {

enum class KeptCapabilities {
  kNothing,
  /// CAP_DAC_OVERRIDE and CAP_FOWNER, with which root can work on another user's files.
  kFileAccess,
};

/// Whether the calling thread has the capabilities of KeptCapabilities::kFileAccess.
bool has_file_access();

/// Drops all of the calling thread's capabilities but the `kept` ones, for good. The result is negative if
/// that fails.
long drop_capabilities(KeptCapabilities kept);

}  // namespace dshc::runtime
