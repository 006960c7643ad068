// One short case for each kind of input on which the fuzzer made a parser misbehave.
#include "core/edit/edit.h"
#include "core/formats/read.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("A count in JSON that is huge, negative or a fraction is refused", "[fuzz]") {
    const std::string count = GENERATE("4e21", "-1", "1.5");
    const Model model = readModel(test::projectPath("tests/fuzz/seeds/net.onnxtext"));
    const std::vector<Edit> paste = parseEditScript(fmt::format(
        R"({{"version": 1, "edits": [{{"op": "paste", "family": "ONNX", "weights": [], "nodes": [], "opsets": {{"a": {}}}}}]}})",
        count));
    CHECK_THROWS_WITH(applyEdits(model, paste), ContainsSubstring("a whole number from 0"));

    const std::string header =
        fmt::format(R"({{"w": {{"dtype": "U8", "shape": [{}], "data_offsets": [0, 1]}}}})", count);
    const test::TemporaryFolder folder;
    const auto path =
        folder.write("w.safetensors", static_cast<char>(header.size()) + std::string(7, '\0') + header + "a");
    CHECK_THROWS_WITH(readTensorFile(path), ContainsSubstring("a whole number from 0"));
}

TEST_CASE("Every fuzz target takes its seeds", "[fuzz]") {
    const std::string name = GENERATE("text", "paste", "onnx", "mindir", "pt2", "tensors", "edits");
    const test::TemporaryFolder corpus;
    const test::TemporaryFolder scratch;
    const std::filesystem::path seeds = test::projectPath("tests/fuzz/seeds");
    test::writeSeeds(name, seeds, corpus.path());
    const test::FuzzTarget target = test::fuzzTarget(name, seeds, scratch.path());
    for (const auto& seed : std::filesystem::recursive_directory_iterator(corpus.path())) {
        if (seed.is_regular_file()) {
            CHECK_NOTHROW(target(test::readFile(seed.path())));
        }
    }
}
