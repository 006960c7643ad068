// libFuzzer's entry points. The arguments are libFuzzer's, so run.sh says the rest through the environment.
#include "tests/fuzz/targets.h"

#include <cstdint>
#include <cstdlib>

namespace {

graphloupe::test::FuzzTarget target;

std::string_view setting(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    const std::filesystem::path work = setting("FUZZ_FOLDER");
    target = graphloupe::test::fuzzTarget(setting("FUZZ_TARGET"), setting("FUZZ_SEEDS"), work);
    if (std::filesystem::create_directory(work / "corpus")) {
        graphloupe::test::writeSeeds(setting("FUZZ_TARGET"), setting("FUZZ_SEEDS"), work / "corpus");
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    target({reinterpret_cast<const char*>(data), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
