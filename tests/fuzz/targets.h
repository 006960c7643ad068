#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace graphloupe::test {

using FuzzTarget = std::function<void(std::string_view bytes)>;

/// Gives bytes to one of our parsers, and uses the result as the product would. Whatever the bytes, it must return:
/// a refusal is no finding, but any exception other than an Error is. `seeds` is the folder beside this file.
FuzzTarget fuzzTarget(std::string_view name, const std::filesystem::path& seeds, const std::filesystem::path& scratch);

/// Valid inputs for the target to start from.
void writeSeeds(std::string_view name, const std::filesystem::path& seeds, const std::filesystem::path& folder);

} // namespace graphloupe::test
