// What the fuzzers try. The test suite replays the inputs in cases/ through the same functions.
#pragma once

#include <map>
#include <string>

namespace fuzz {

/// Takes any bytes. A refusal is fine; a broken promise throws.
using Target = void (*)(const std::string& bytes);

/// By the names of the folders of cases/.
const std::map<std::string, Target>& targets();

}  // namespace fuzz
