// Linked into a sanitized dshc, so that a sanitizer's finding ends it with status 99. The default is status
// 1, which a test could take for dshc's refusal of a policy.

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "exitcode=99"; }
extern "C" const char* __ubsan_default_options() { return "exitcode=99:print_stacktrace=1"; }
extern "C" const char* __tsan_default_options() { return "exitcode=99:halt_on_error=1"; }
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
