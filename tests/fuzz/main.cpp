// libFuzzer's entry points. The arguments are libFuzzer's, so run.sh says the rest through the environment.
#include "tests/fuzz/script_mutator.h"
#include "tests/fuzz/targets.h"

#include <cstdint>
#include <cstdlib>

namespace {

graphloupe::test::FuzzTarget target;
graphloupe::test::ScriptMutator mutateScript;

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
    if (setting("FUZZ_TARGET") == "edits") {
        mutateScript = graphloupe::test::scriptMutator(std::filesystem::path(setting("FUZZ_SEEDS")) / "edits");
    }
    return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
    auto* text = reinterpret_cast<char*>(data);
    const std::string script = mutateScript && seed % 8 > 0 ? mutateScript({text, size}, seed) : "";
    return script.empty() ? LLVMFuzzerMutate(data, size, capacity) : script.copy(text, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    target({reinterpret_cast<const char*>(data), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
