// Every diagnostic code, in the order of the manual. Before including this file, define the macro
//
//   DSHC_CODE(FAMILY, ENUMERATOR, NAME, ...)
//
// FAMILY names the function in compiler/policy/catalogue.cpp that takes the remaining arguments.
#include "grammar/diagnostics/codes/reading.inc"
#include "grammar/diagnostics/codes/checks.inc"
#include "grammar/diagnostics/codes/gaps.inc"
