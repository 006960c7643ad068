#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace graphloupe::test {

/// Gives an empty text for one that is no JSON.
using ScriptMutator = std::function<std::string(std::string_view script, unsigned seed)>;

/// Changed bytes nearly always break JSON. This swaps in whole parts, of the scripts in `seeds` or of extreme values.
ScriptMutator scriptMutator(const std::filesystem::path& seeds);

} // namespace graphloupe::test
