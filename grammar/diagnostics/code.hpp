// The enum of the stable codes that identify findings and gaps. It is generated from the lists in codes/,
// which give each code's enumerator, name and manual entry. compiler/policy/catalogue.cpp reads the names and
// the manual entries from the same lists.
#pragma once

namespace dshc {

enum class Code {
#define DSHC_CODE(family, enumerator, ...) enumerator,
#include "grammar/diagnostics/codes/all.inc"
#undef DSHC_CODE
};

}  // namespace dshc
