#include "core/analysis/check.h"
#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/formats/onnx/proto.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <onnx/onnx_pb.h>

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::string_view branching = R"(<ir_version: 8, opset_import: ["" : 18]>
g (float[2] x, bool c) => (float[2] y) <float[2] w = {1, 2}> {
  a = Mul(x, w)
  b = LeakyRelu <alpha = 0.2> (a)  // shrinks
  y = If(c) <then_branch = t () => (float[2] p) {
    p = Neg(b)
  }, else_branch = e () => (float[2] q) {
    q = Abs(a)
  }>
})";

std::string savedAs(const Model& model, Format format) {
    const test::TemporaryFolder folder;
    saveModel(model, folder / "model", format);
    return test::readFile(folder / "model");
}

std::string branchingAs(Format format) {
    return savedAs(readModelFromMemory(std::string(branching)), format);
}

Model withWeight(Tensor tensor) {
    Model model = readModelFromMemory(std::string(branching));
    model.defineAsConstant(findValue(model, "w"), model.entry, Datum::ofTensor(std::move(tensor)));
    return model;
}

const Tensor& weightOf(const Model& model) {
    return model[findValue(model, "w")].constant->tensor();
}

std::uint32_t lineAt(const std::string& text, std::size_t offset) {
    return std::ranges::count(text.substr(0, offset), '\n') + 1;
}

} // namespace

TEST_CASE("Large weights stay in the file until they are read", "[onnx]") {
    const test::TemporaryFolder folder;
    saveModel(withWeight(filledTensor(DType::Float32, {5000}, 3)), folder / "m.onnx", formatNamed("onnx"));
    const Model model = readModel(folder / "m.onnx");
    REQUIRE(std::holds_alternative<FileData>(weightOf(model).storage));

    SECTION("and outlive a save over that file") {
        saveModel(withWeight(filledTensor(DType::Float32, {9}, 1)), folder / "m.onnx", formatNamed("onnx"));
        saveModel(model, folder / "m.onnx", formatNamed("onnx"));
        CHECK(toDoubles(weightOf(readModel(folder / "m.onnx"))) == std::vector<double>(5000, 3));
    }
    SECTION("and never reach a save once the file has been written into") {
        std::filesystem::resize_file(folder / "m.onnx", 100);
        CHECK_THROWS_WITH(saveModel(model, folder / "copy.onnx", formatNamed("onnx")),
                          ContainsSubstring("has changed"));
        CHECK_FALSE(std::filesystem::exists(folder / "copy.onnx"));
    }
}

TEST_CASE("Over 2 GiB of weights go into a data file", "[onnx]") {
    const test::TemporaryFolder folder;
    constexpr std::int64_t size = (std::int64_t(1) << 31) + 8;
    std::filesystem::resize_file(folder.write("source", "first"), size);
    const FileData stored{SourceFile::open(folder / "source"), 0, size};
    saveModel(withWeight({DType::UInt8, {size}, stored}), folder / "m.onnx", formatNamed("onnx"));

    onnx::ModelProto saved;
    REQUIRE(saved.ParseFromString(test::readFile(folder / "m.onnx")));
    CHECK(saved.graph().initializer(0).data_location() == onnx::TensorProto::EXTERNAL);
    CHECK(std::filesystem::file_size(folder / "m.onnx.data") == size);
    CHECK(weightOf(readModel(folder / "m.onnx")).loadedRange(0, 5).bytes().view() == "first");
}

TEST_CASE("Weights that were held back return to a transformed message", "[onnx]") {
    std::vector<Tensor> heldBack;
    const auto proto = modelToProto(withWeight(filledTensor(DType::Int32, {5000}, 7)), {.heldBack = &heldBack});
    CHECK(proto.ByteSizeLong() < 1000);
    CHECK(toInts(weightOf(modelFromProto(proto, heldBack))) == std::vector<std::int64_t>(5000, 7));
}

TEST_CASE("What holds no model is refused with the cause", "[onnx]") {
    const std::string whole = branchingAs(formatNamed("onnx"));
    const auto [bytes, cause] = GENERATE_COPY(table<std::string, std::string>({
        {"", "empty"},
        {whole.substr(0, whole.size() / 2), "truncated"},
        {whole.substr(0, 2), "holds no graph"},
        {"\x89PNG\r\n\x1A\n", "PNG image"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"},
        {"Dear reader, the node { here } is prose.", "no known format"},
        {tensorToProto(filledTensor(DType::Float32, {4}, 1)).SerializeAsString(), "no known format"},
    }));
    CHECK_THROWS_WITH(readModelFromMemory(bytes), ContainsSubstring(cause));
}

TEST_CASE("A name means its nearest definition", "[onnx]") {
    const Model model = readModelFromMemory(R"(g (float[2] x, int64 n) => (float[2] y) {
      y = Loop(n, , x) <body = b (int64 i, bool c, float[2] x) => (bool c, float[2] s) { s = Add(x, late) }>
      late = Neg(x)
    })");
    const Node& add = model[findNode(model, "s")];
    CHECK(add.inputs[0] == model[add.graph].inputs[2]);
    CHECK(add.inputs[1] == findValue(model, "late"));
}

TEST_CASE("Scope and origin come from PyTorch's metadata", "[onnx]") {
    const Model model = readModelFromMemory(R"(node { output: "y" op_type: "Relu"
      metadata_props { key: "namespace" value: ": Net/layer1: Sequential/layer1.0: Block/relu: aten.relu.default" }
      metadata_props { key: "pkg.torch.onnx.stack_trace" value: "File \"a.py\", line 1\n  f()\nFile \"b.py\", line 2\n  pass" }
})");
    CHECK(model[findNode(model, "y")].scope == "layer1/0");
    CHECK(model[findNode(model, "y")].origin == "b.py:2: pass");
}

TEST_CASE("ONNX as text", "[onnx]") {
    const Format format = GENERATE(formatNamed("onnx-prototext"), formatNamed("onnx-json"), formatNamed("onnx-syntax"));
    std::string text = branchingAs(format);
    CAPTURE(text);

    SECTION("is found in a page, and each node knows its lines") {
        text = "Hello (see { below):\n```\n" + text + "\n```\nThanks, name: me\n";
        const Model model = readModelFromMemory(text);
        CHECK(model.format == format);
        CHECK(model.diagnostics.empty());
        const SourceSpan span = model[findNode(model, "q")].span;
        const std::uint32_t line = lineAt(text, text.find("Abs"));
        CHECK((span.line <= line && line <= span.lastLine && span.lastLine - span.line < 10));
    }
    SECTION("needs no line breaks") {
        std::ranges::replace(text, '\n', ' ');
        CHECK(savedAs(readModelFromMemory(text), formatNamed("onnx")) ==
              savedAs(readModelFromMemory(branchingAs(format)), formatNamed("onnx")));
    }
    SECTION("may be one of several dumps") {
        const Model second = readModelFromMemory(text + "\nafter the pass:\n" + text, {.dumpIndex = 1});
        CHECK(second.dumps.size() == 2);
        CHECK(nodeCount(second) == 5);
    }
    SECTION("opens past a statement that cannot be read") {
        const std::size_t fault = text.find("0.2");
        const Model model = readModelFromMemory(text.replace(fault, 3, "0.2.2"));
        REQUIRE(model.diagnostics.size() == 1);
        CHECK(model.diagnostics[0].span.line == lineAt(text, fault));
        CHECK(model.diagnostics[0].span.column == fault - text.rfind('\n', fault));
        CHECK(model[findNode(model, "q")].op == "Abs");
    }
    SECTION("opens as far as it goes, wherever it is cut off") {
        for (std::size_t size = text.find("LeakyRelu"); size < text.rfind("Abs"); ++size) {
            CAPTURE(size);
            const Model model = readModelFromMemory(text.substr(0, size));
            REQUIRE(model[findNode(model, "a")].op == "Mul");
            REQUIRE(std::ranges::count(model.diagnostics, "the text is cut off here", &Diagnostic::message) == 1);
        }
    }
}

TEST_CASE("Protobuf text survives a brace too few or too many", "[onnx]") {
    const std::string_view between = GENERATE("", "} }");
    const Model model = readModelFromMemory(fmt::format(
        R"(ir_version: 3 graph {{ node {{ output: "a" op_type: "A" {}
           node {{ output: "b" op_type: "B" }}
           input {{ name: "x" type {{ tensor_type {{ elem_type: FLOAT }} }} }} }})",
        between));
    CHECK(nodeCount(model) == 2);
    CHECK(model[findValue(model, "x")].type.dtype == DType::Float32);
}

TEST_CASE("Damaged files open or are refused, and can then be checked", "[onnx]") {
    const std::string original = branchingAs(GENERATE(formatNamed("onnx"), formatNamed("onnx-prototext"),
                                                      formatNamed("onnx-json"), formatNamed("onnx-syntax")));
    std::mt19937 random(1);
    int opened = 0;
    for (int round = 0; round < 1000; ++round) {
        std::string bytes = original;
        bytes[random() % bytes.size()] = bytes[random() % bytes.size()];
        bytes.erase(random() % bytes.size(), round % 3);
        std::optional<Model> model;
        try {
            model = readModelFromMemory(bytes);
        } catch (const Error&) {
            continue;
        }
        checkModel(*model, inferShapes(*model));
        ++opened;
    }
    CHECK(opened > 100);
}
