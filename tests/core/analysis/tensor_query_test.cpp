#include "core/analysis/tensor_query.h"
#include "core/base/source_file.h"
#include "core/ir/elements.h"
#include "core/ir/wire.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <numeric>

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;
using Kind = TensorQuery::Kind;
using Numbers = std::vector<double>;

namespace {

Tensor counting(const Sizes& sizes, DType dtype = DType::Float32) {
    Numbers numbers(elementCount(sizes));
    std::iota(numbers.begin(), numbers.end(), 0);
    return tensorFromDoubles(dtype, sizes, numbers);
}

TensorAnswer ask(const Tensor& tensor, TensorQuery query, std::string_view slice = "") {
    query.slice = TensorSlice::parse(slice, tensor.sizes);
    WireWriter writer;
    writer(answerQuery(Datum::ofTensor(tensor), query));
    return WireReader(writer.take()).next<TensorAnswer>();
}

} // namespace

TEST_CASE("slices select what NumPy's do", "[tensors]") {
    const auto [text, sizes, numbers] = GENERATE(table<std::string, Sizes, Numbers>({
        {"1, 2", {4}, {20, 21, 22, 23}},
        {"[..., -1]", {2, 3}, {3, 7, 11, 15, 19, 23}},
        {"0, ::-1, 1:3", {3, 2}, {9, 10, 5, 6, 1, 2}},
        {"1, ..., 0, ::3", {2}, {12, 15}},
        {"-1, 1, 99:-99:-2", {2}, {19, 17}},
        {"0, 1, 2,", {}, {6}},
        {":, 5:, 0", {2, 0}, {}},
        {"0, 0, ::9223372036854775807", {1}, {0}},
    }));
    const Tensor selected = ask(counting({2, 3, 4}), {Kind::Whole}, text).data.tensor();
    CHECK(selected.sizes == sizes);
    CHECK(toDoubles(selected) == numbers);
}

TEST_CASE("a bad slice is refused with the reason", "[tensors]") {
    const auto [text, reason] = GENERATE(table<std::string, std::string>({{"2", "out of range for axis 0"},
                                                                          {"0, 0, 0", "rank 2"},
                                                                          {"::0", "step"},
                                                                          {"x", "not an index"},
                                                                          {"..., ...", "only once"},
                                                                          {"1:2:3:4", "colons"},
                                                                          {"0,,", "not an index"}}));
    CHECK_THROWS_WITH(TensorSlice::parse(text, {2, 3}), ContainsSubstring(reason));
}

TEST_CASE("cells keep their dtype and stop at the edge", "[tensors]") {
    const Tensor cells = ask(counting({2, 2, 3}, DType::UInt4),
                             {.kind = Kind::Cells, .firstRow = 2, .firstColumn = 1, .rows = 9, .columns = 9})
                             .data.tensor();
    CHECK(cells.dtype == DType::UInt4);
    CHECK(toDoubles(cells) == Numbers{7, 8, 10, 11});
}

TEST_CASE("a shrunk tile hides no NaN, infinity or outlier, in memory or on disk", "[tensors]") {
    Numbers numbers(300 * 700, 1);
    numbers[149 * 700 + 349] = std::numeric_limits<double>::quiet_NaN();
    numbers[3] = numbers[150 * 700] = std::numeric_limits<double>::infinity();
    numbers[350] = -5;
    Tensor tensor = tensorFromDoubles(DType::Float32, {1, 300, 700}, numbers);
    const test::TemporaryFolder folder;
    if (GENERATE(false, true)) {
        tensor.storage = FileData{SourceFile::open(folder.write("data", tensor.bytes().view())), 0, tensor.byteCount()};
    }
    TensorQuery query{.kind = Kind::Tile, .slice = TensorSlice::whole(tensor.sizes), .rows = 2, .columns = 2};
    const bool transposed = GENERATE(false, true);
    if (transposed) {
        std::swap(query.slice->axes[1], query.slice->axes[2]);
    }
    const Numbers tile = toDoubles(answerQuery(Datum::ofTensor(tensor), query).data.tensor());
    CHECK(std::isnan(tile[0]));
    CHECK(tile[transposed ? 2 : 1] == -5);
    CHECK(std::isinf(tile[transposed ? 1 : 2]));
    CHECK(tile[3] == 1);
}

TEST_CASE("histogram, top-k and statistics go by the slice", "[tensors]") {
    const Tensor tensor = counting({10, 10});
    CHECK(ask(tensor, {.kind = Kind::Histogram, .count = 4, .low = 0, .high = 99}).numbers == Sizes{25, 25, 25, 25});
    CHECK(ask(tensor, {.kind = Kind::Top, .count = 2}, ":5, 3").numbers == Sizes{43, 33});
    CHECK(ask(tensor, {.kind = Kind::Top, .count = 2, .order = TensorQuery::Order::Smallest}, "::-1, 3").numbers ==
          Sizes{3, 13});
    CHECK(ask(tensor, {.kind = Kind::Top, .count = 2, .order = TensorQuery::Order::NonFinite}).numbers.empty());
    CHECK(ask(tensor, {}, "2, ::3").statistics.mean == 24.5);
}

TEST_CASE("queries reach into containers", "[tensors]") {
    const Datum dict = Datum::ofDict({Datum::ofString("key")}, {Datum::ofTuple({Datum::ofFloat(2.5), Datum()})});
    CHECK(answerQuery(dict, {}).items.at(0).label == "\"key\"");
    CHECK(answerQuery(dict, {.item = {0, 0}}).statistics.max == 2.5);
    CHECK(answerQuery(dict, {.item = {0, 1}}).text == "None");
    CHECK_THROWS_WITH(answerQuery(dict, {.item = {0, 2}}), ContainsSubstring("no item 2"));
}
