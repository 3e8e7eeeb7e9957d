// The stable codes of findings and gaps. The lists in codes/ give each one's enumerator, name and manual
// entry; compiler/policy/catalogue.hpp reads the same lists for the names and the entries.
#pragma once

namespace dshc {

enum class Code {
#define DSHC_CODE(family, enumerator, ...) enumerator,
#include "grammar/diagnostics/codes/all.inc"
#undef DSHC_CODE
};

}  // namespace dshc
