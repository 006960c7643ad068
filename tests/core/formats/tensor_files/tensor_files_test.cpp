#include "core/base/error.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;

namespace {

Datum powersOfTwo(DType dtype) {
    return Datum::ofTensor(dtype == DType::String ? Tensor::fromStrings({3, 1}, {"", "größer", "a,\"b\""})
                                                  : tensorFromDoubles(dtype, {3, 1}, std::array{1.0, 2.0, 4.0}));
}

} // namespace

TEST_CASE("every dtype keeps its numbers in .npy and .npz, and its bits in .pb", "[tensors]") {
    const test::TemporaryFolder folder;
    for (const DType dtype : allDTypes()) {
        if (dtype == DType::Unknown) {
            continue;
        }
        CAPTURE(dtypeName(dtype));
        const Datum value = powersOfTwo(dtype);
        for (const std::string name : {"x.npy", "x.npz", "x.pb"}) {
            writeTensorFile(folder / name, "x", value);
            const Tensor read = readTensorValue(folder / name).tensor();
            CHECK(sameTensor(name == "x.pb" ? read : castTensor(read, dtype), value.tensor()));
        }
    }
}

TEST_CASE("sequences, maps and optionals come back from .pb", "[tensors]") {
    const test::TemporaryFolder folder;
    const Datum tensor = powersOfTwo(DType::Float32);
    const Type optional = Type::of(Type::Kind::Optional, {tensor.type()});
    for (const auto& [value, type] :
         std::vector<std::pair<Datum, Type>>{{Datum::ofList({tensor, tensor}), {}},
                                             {Datum::ofDict({Datum::ofInt(3)}, {tensor}), Type::of(Type::Kind::Dict)},
                                             {tensor, optional},
                                             {Datum(), optional}}) {
        writeValueProto(folder / "value", "v", value, type);
        CHECK(readTensorValue(folder / "value", "v", type) == value);
    }
}

TEST_CASE("an .npz names items and repeats, and appears only when finished", "[tensors]") {
    const test::TemporaryFolder folder;
    const Datum list = Datum::ofList({powersOfTwo(DType::Int32), powersOfTwo(DType::Int32)});
    NpzWriter writer(folder / "all.npz");
    writer.add("list", list);
    writer.add("/a/b", Datum::ofInt(1));
    writer.add("/a/b", Datum::ofFloat(2));
    CHECK_FALSE(exists(folder / "all.npz"));
    writer.finish();
    CHECK(readTensorValue(folder / "all.npz", "list") == list);
    CHECK(toDoubles(readTensorValue(folder / "all.npz", "/a/b#2").tensor()) == std::vector{2.0});
    CHECK_THROWS_WITH(readTensorValue(folder / "all.npz", "other"), ContainsSubstring("none is called 'other'"));
}

TEST_CASE("CSV quotes text and keeps it from being a formula", "[tensors]") {
    const test::TemporaryFolder folder;
    writeCsv(folder / "text.csv", Tensor::fromStrings({2, 2}, {"a,\"b\"", "=1+1", "", "c"}));
    CHECK(test::readFile(folder / "text.csv") == "\"a,\"\"b\"\"\",\"'=1+1\"\n\"\",\"c\"\n");
    writeCsv(folder / "numbers.csv", tensorFromDoubles(DType::Float32, {2, 2}, std::array{0.1, -2.0, 3.0, 4.5}));
    CHECK(test::readFile(folder / "numbers.csv") == "0.1,-2\n3,4.5\n");
}

TEST_CASE("safetensors are read in place", "[tensors]") {
    const test::TemporaryFolder folder;
    const std::string header = R"({"w":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]},"__metadata__":{}})";
    const std::string bytes = static_cast<char>(header.size()) + std::string(7, '\0') + header + "\x80\x3f\x40\xc0";
    const Tensor weight = readTensorValue(folder.write("whole", bytes), "w").tensor();
    CHECK_FALSE(weight.isLoaded());
    CHECK(toDoubles(weight) == std::vector{1.0, -3.0});
    CHECK_THROWS_WITH(readTensorFile(folder.write("cut", bytes.substr(0, bytes.size() - 1))),
                      ContainsSubstring("cut short"));
}

TEST_CASE("a file cut off anywhere is an error", "[tensors]") {
    const test::TemporaryFolder folder;
    const std::string name = GENERATE("x.npy", "x.npz", "x.pb");
    writeTensorFile(folder / name, "x", powersOfTwo(DType::Float32));
    const std::string bytes = test::readFile(folder / name);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        CAPTURE(name, size);
        CHECK_THROWS_AS(readTensorFile(folder.write("cut", bytes.substr(0, size))), Error);
    }
}
