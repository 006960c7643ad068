#include "core/analysis/search.h"
#include "core/formats/read.h"
#include "core/ir/lookup.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace graphloupe;

TEST_CASE("Search finds by name, operator, attribute, dtype and shape", "[search]") {
    const Model model = readModel(test::projectPath("resources/examples/keyword_spotter.onnx"));
    const InferredShapes shapes = inferShapes(model);
    const SearchIndex index(model, &shapes);
    const auto found = [&](std::string_view query) {
        std::vector<std::string> names;
        for (const SearchHit& hit : index.find(query)) {
            names.push_back(hit.node    ? model[hit.node].name
                            : hit.value ? model[hit.value].name
                                        : model[hit.graph].name);
        }
        return fmt::format("{}", fmt::join(names, " "));
    };

    CHECK(found("matmul") == "/frontend/MatMul /attention/MatMul");
    CHECK(found("softmax HEAD") == "/head/Softmax");
    CHECK(found("keyword") == "keyword keyword_spotter");
    CHECK(found("op:^(pad|tanh)$") == "/frontend/Tanh /frontend/Pad");
    CHECK(found(R"(name:\.weight$)") == "frontend.weight head.weight");
    CHECK(found("attr:epsilon") == "/attention/LayerNormalization");
    CHECK(found("attr:perm=[0,2,1]") == "/attention/Transpose");
    CHECK(found("dtype:int64") == "frontend.pads");
    CHECK(found("shape:24x6") == "head.weight");
    CHECK(found("shape:[batch,24]") == "/head/ReduceMean pooled");
    CHECK(found("shape:4x6").empty());
    CHECK(found(" ").empty());
    CHECK_THROWS_WITH(found("conv("), Catch::Matchers::ContainsSubstring("not a regular expression"));
}
