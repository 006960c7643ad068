#include "core/ir/elements.h"
#include "tests/core/run/models.h"

namespace graphloupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

constexpr std::string_view textModel = R"(
    g (int64[batch, seq] ids, int64[batch, seq] attention_mask, int64[batch, seq] position_ids, float[?, 2] x)
      => (y) <float[5, 1] table = {1, 2, 3, 4, 5}> {
        narrow = Cast<to = 6>(ids)
        y = Gather(table, narrow) })";

Tensor generated(std::string_view name, const RunSetup& setup) {
    const Snapshot model = modelFromSyntax(textModel);
    return generateInput(*model, findValue(*model, name), setup).tensor();
}

} // namespace

TEST_CASE("generated inputs suit their use", "[run]") {
    const Statistics ids = computeStatistics(generated("ids", {.dims = {{"seq", 500}}}));
    CHECK((ids.count == 500 && ids.min == 0 && ids.max == 4));
    CHECK(toInts(generated("attention_mask", {.dims = {{"seq", 3}}})) == Sizes{1, 1, 1});
    CHECK(toInts(generated("position_ids", {.dims = {{"seq", 3}, {"batch", 2}}})) == Sizes{0, 1, 2, 0, 1, 2});
}

TEST_CASE("a symbolic dimension follows the inputs that are given", "[run]") {
    CHECK(symbolicDimensions(*modelFromSyntax(textModel)) == std::vector<std::string>{"batch", "seq", "x[0]"});
    const RunSetup setup{.inputs = {{"ids", Datum::ofTensor(filledTensor(DType::Int64, {3, 7}, 0))}},
                         .dims = {{"x[0]", 4}}};
    CHECK(generated("attention_mask", setup).sizes == Sizes{3, 7});
    CHECK(generated("x", setup).sizes == Sizes{4, 2});
}

TEST_CASE("a generator has the moments that it was asked for, and follows the seed", "[run]") {
    RunSetup setup{.generators = {{"x", {Generator::Kind::Normal, 5, 2, Sizes{40'000}}}}};
    const std::vector<double> numbers = toDoubles(generated("x", setup));
    const double mean = std::reduce(numbers.begin(), numbers.end()) / 40'000;
    const double meanSquare = std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0) / 40'000;
    CHECK_THAT(mean, WithinAbs(5, 0.05));
    CHECK_THAT(std::sqrt(meanSquare - mean * mean), WithinAbs(2, 0.05));
    CHECK(toDoubles(generated("x", setup)) == numbers);
    setup.seed = 1;
    CHECK(toDoubles(generated("x", setup)) != numbers);
}

TEST_CASE("an input that does not fit its declaration fails before the first node", "[run]") {
    Debugged run(loopAndCall, {.inputs = {{"x", floats({1, 2, 3})}}});
    run.session.resume();
    CHECK(run.where() == "failed");
    CHECK(run.session.state().value == run.value("x"));
    CHECK_THAT(run.session.state().message, ContainsSubstring("declared as float32[2], but is given as float32[3]"));
    run.session.setSetup({.threads = 1});
    CHECK(run.where() == "a");
}

} // namespace graphloupe::test
