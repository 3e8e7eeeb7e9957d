// Profile text that stands in for what a hand-written profile relies on, and dshc cannot read.
#pragma once

#include <re2/re2.h>

#include <string>
#include <string_view>

namespace dshc::sbpl {

/// Stands in for Apple's base profiles, whose text is private and changes: what they may allow on an axis.
inline constexpr std::string_view kApplesBase = R"(
(allow file-read* (literal "/") (subpath "/System") (subpath "/usr/lib") (subpath "/usr/share") (subpath "/dev")
  (subpath "/Library/Apple") (subpath "/Library/Filesystems") (subpath "/Library/Preferences")
  (subpath "/private/var/db") (regex #"^/private/etc/[^/]*$"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow network-outbound (literal "/private/var/run/syslog") (literal "/private/var/run/asl_input"))
(allow mach-lookup (global-name-prefix "com.apple.system.") (global-name-prefix "com.apple.logd")
  (global-name-prefix "com.apple.cfprefsd.") (global-name-prefix "com.apple.trustd"))
)";

/// The same for the helpers that those profiles define. They open system services, but no host and no file of
/// the user's.
inline constexpr std::string_view kApplesHelpers = R"sb(
(allow mach-lookup (global-name-regex #"^com\.apple\.(network|ne|dnssd|u?symptoms|cfnetwork|SystemConfiguration|AppSSO)")
  (global-name-regex #"^com\.apple\.(cvms|gpu|CARenderServer|CoreDisplay|windowserver|MTL)"))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
)sb";

/// The helper procedures that a fragment, which is a profile without `(version 1)`, usually expects its
/// launcher to have defined.
inline constexpr std::string_view kUsualHelpers = R"(
(define (home-subpath rest) (subpath (string-append (param "HOME") rest)))
(define (home-literal rest) (literal (string-append (param "HOME") rest)))
(define (home-prefix rest) (prefix (string-append (param "HOME") rest)))
(define (home-regex rest) (regex (string-append "^" (regex-quote (param "HOME")) rest)))
)";

/// Whether kApplesBase stands in for the profile that `import` knows as `name`.
inline bool is_apple_profile(const std::string& name) {
  static const RE2 kNames(R"((/System/Library/Sandbox/Profiles/|/usr/share/sandbox/)?)"
                          R"((system|bsd|dyld-support|com\.apple\.corefoundation)\.sb)");
  return RE2::FullMatch(name, kNames);
}

}  // namespace dshc::sbpl
