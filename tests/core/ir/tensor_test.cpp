#include "core/base/source_file.h"
#include "core/base/text.h"
#include "core/ir/elements.h"
#include "core/ir/narrow_float.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cmath>

namespace graphloupe {

using Catch::Matchers::ContainsSubstring;
using Numbers = std::vector<double>;

TEST_CASE("narrow floats have the ranges of their specifications", "[ir]") {
    const auto largest = [](DType dtype) { return narrowFloatTable(dtype)[encodeNarrowFloat(dtype, 1e300, true)]; };
    CHECK(largest(DType::Float16) == 65504);
    CHECK(largest(DType::Float8E4M3FN) == 448);
    CHECK(largest(DType::Float8E4M3FNUZ) == 240);
    CHECK(largest(DType::Float8E5M2) == 57344);
    CHECK(largest(DType::Float8E5M2FNUZ) == 57344);
    CHECK(largest(DType::Float4E2M1) == 6);
    CHECK(largest(DType::Float8E8M0) == 0x1p127);
    CHECK(narrowFloatTable(DType::Float16)[1] == 0x1p-24);
    CHECK(narrowFloatTable(DType::BFloat16)[0x3FC0] == 1.5);
    CHECK(toDoubles(tensorFromDoubles(DType::Float16, {3}, Numbers{2049, 2051, 65520})) ==
          Numbers{2048, 2052, INFINITY});
}

TEST_CASE("every bit pattern of a narrow float survives decoding and encoding", "[ir]") {
    for (const DType dtype : allDTypes()) {
        if (isFloat(dtype) && bitsPerElement(dtype) <= 16) {
            const auto table = narrowFloatTable(dtype);
            std::size_t changed = 0;
            for (std::uint32_t code = 0; code < table.size(); ++code) {
                changed += !std::isnan(table[code]) && encodeNarrowFloat(dtype, table[code]) != code ? 1 : 0;
            }
            INFO(dtypeName(dtype));
            CHECK(changed == 0);
        }
    }
}

TEST_CASE("elements narrower than a byte are read from any position", "[ir]") {
    const Tensor packed = Tensor::fromBytes(DType::Int4, {4}, Bytes::fromString("\xF1\x87"));
    CHECK(toDoubles(packed) == Numbers{1, -1, 7, -8});
    CHECK(toDoubles(packed.loadedRange(1, 2)) == Numbers{-1, 7});
}

TEST_CASE("a sparse tensor decodes from coordinates and from linear positions", "[ir]") {
    const auto sparse = [](Sizes indexSizes, const Numbers& indices) {
        return Tensor{
            DType::Float32,
            {2, 3},
            SparseData{std::make_shared<Tensor>(tensorFromDoubles(DType::Float32, {2}, Numbers{5, 7})),
                       std::make_shared<Tensor>(tensorFromDoubles(DType::Int64, std::move(indexSizes), indices))}};
    };
    CHECK(toDoubles(sparse({2, 2}, {0, 1, 1, 2})) == Numbers{0, 5, 0, 0, 0, 7});
    CHECK(toDoubles(sparse({2}, {1, 5})) == Numbers{0, 5, 0, 0, 0, 7});
    CHECK_THROWS_WITH(sparse({2}, {1, 6}).loaded(), ContainsSubstring("index 6"));
}

TEST_CASE("weights outlive a rename over their file, and notice a write into it", "[ir]") {
    const test::TemporaryFolder folder;
    const auto weightIn = [&](const char* name) {
        return Tensor{DType::UInt8, {2}, FileData{SourceFile::open(folder.write(name, "\1\2\3")), 1, 2}};
    };
    const Tensor replaced = weightIn("a");
    std::filesystem::rename(folder.write("new", "other"), folder / "a");
    CHECK(toDoubles(replaced) == Numbers{2, 3});

    const Tensor overwritten = weightIn("b");
    folder.write("b", "x");
    CHECK_THROWS_WITH(overwritten.loaded(), ContainsSubstring("has changed on disk"));
}

TEST_CASE("bytes that are not text are shown escaped", "[ir]") {
    CHECK(printable("é\x80\n\xC3") == "é\\x80\\n\\xc3");
    CHECK(elementText(filledTensor(DType::Float16, {}, 0.1), 0) == "0.1");
}

} // namespace graphloupe
