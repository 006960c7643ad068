#include "core/formats/mindspore/conventions.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

using namespace graphloupe;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string datDump = R"dump(# [No.1] wrapper.7
funcgraph fg_7(
        %para1 : Tensor(F32)[1, 4]    # x
        , %para2 : Ref[Tensor(F32)][3, 4] = @null    # dense.weight
    ) {
    %1 : Tuple[Tensor(F32)*2,I64] = FuncGraph::fg_8(%para1, (I64(1), "a b"))    #(Tensor(F32)[1, 4]) #scope: Default
    Primitive::Return{prim_type=1}(%1)    #(Undefined) #scope: Default
}

# [No.2] construct.8
funcgraph fg_8[fg_7](
        %para3    # x
        , %para4    # options
    ) {

#------------------------> 0
    %1 : Tensor(F32)[1, 3] = PrimitivePy::MatMul{prim_type=1}[transpose_b=Bool(1), names=["x", "w"]](%para3, %para2)    #(Undefined) #scope: Default/dense-Dense
      # In file net.py(12)/        y = self.dense(x)/#y
    %2 = FuncGraph::fg_9(%1, Tensor(43)[3], UMonad[U])    #(Undefined)    # fg_9=gone.9 #scope: Default
#[CNode]4
    Primitive::Return{prim_type=1}(%2)    #(Undefined) #scope: Default
}
)dump";

const std::string irDump = R"dump(# IR entry: @net
# Total subgraphs: 2

# Total params: 2
%para1_x: <Tensor[Float32], (-1, 4)> : [s1, 4]
%para2_w: <Ref[Tensor[Float32]], (4), ref_key=:block.w>  :  has_default

subgraph attr:
defer_inline: 0
subgraph @✓branch(%para3_) {
  %0(y) = PrimFunc_Add($(@net:x), %para3_) {instance name: add} cnode_attrs: {checkpoint: Bool(1)}
      : (<Tensor[Int32], (2, 2)>, <Int64, NoShape>) -> (<Tensor[Int32], (2, 2)>)
      # Fullname with scope: (Default/block/Add-op0)
  Return(%0)
}

subgraph @net() {
  %0(x) = Cast(Tensor(shape=[2, 2], dtype=Int32, value=
[[1 2]
 [3 4]]), Int32) primitive_attrs: {pad_mode: VALID, shape: (1, 2), eps: F32(0.1), empty: }
      : (<Tensor[Int32], (2, 2), value=...>, <TypeType, NoShape>) -> (<Tensor[Int32], (2, 2)>)
  %1(x) = Mul(%para1_x, %para2_w)
      : (<null>, <null>) -> (<Tensor[Float32]x[const vector][8, 4]>)
  %2([CNode]3) = Partial(@✓branch, I64(1))
      : (<Func, NoShape>, <Int64, NoShape>) -> (<Func, NoShape>)
  %3([CNode]4) = %2[@✓branch]()
      : () -> (<Tuple[Int64,Tensor[Bool]], TupleShape(NoShape, (3)), sequence_nodes={node={<a>, [0]: b}}>)
  Return(%3)
}
)dump";

const Value& valueNamed(const Model& model, std::string_view name, std::string_view graph = {}) {
    return model[findValue(model, name, graph.empty() ? GraphId() : findGraph(model, graph))];
}

std::string operandText(const Model& model, ValueId id) {
    const Value& value = model[id];
    const bool isGraph = value.constant && value.constant->is(Datum::Kind::Graph);
    return fmt::format("{}:{}:{}", value.name, typeText(value.type),
                       isGraph          ? model[value.constant->graph()].name
                       : value.constant ? datumText(*value.constant)
                                        : "");
}

/// What a save must keep, whatever the order of graphs and nodes.
std::multiset<std::string> statements(const Model& model) {
    std::multiset<std::string> lines;
    const auto listed = [&](const std::vector<ValueId>& values) {
        std::string text;
        for (const ValueId value : values) {
            text += operandText(model, value) + ", ";
        }
        return text;
    };
    for (const GraphId graph : model.graphs()) {
        lines.insert(fmt::format("({}) -> ({})", listed(model[graph].inputs), listed(model[graph].outputs)));
        for (const NodeId id : model[graph].nodes) {
            const Node& node = model[id];
            std::string line = fmt::format("{} {} {} = {} {}({})", node.scope, node.name, listed(node.outputs), node.op,
                                           node.callee ? model[node.callee].name : "", listed(node.inputs));
            for (const Attribute& attribute : node.attributes) {
                line += fmt::format(" {}={}", attribute.name, datumText(attribute.value));
            }
            lines.insert(line);
        }
    }
    return lines;
}

std::vector<std::string> onlyIn(const std::multiset<std::string>& first, const std::multiset<std::string>& second) {
    std::vector<std::string> difference;
    std::ranges::set_difference(first, second, std::back_inserter(difference));
    difference.resize(std::min<std::size_t>(difference.size(), 2));
    return difference;
}

std::size_t unreadCount(const Model& model) {
    return std::ranges::count_if(model.diagnostics,
                                 [](const Diagnostic& d) { return d.message.starts_with("cannot read"); });
}

void checkSaves(const Model& model) {
    const test::TemporaryFolder folder;
    for (const Format format : {formatNamed("mindspore-ir"), formatNamed("mindir")}) {
        CAPTURE(formatInfo(format).name);
        saveModel(model, folder / "saved", format);
        const Model saved = readModel(folder / "saved");
        CHECK(unreadCount(saved) == 0);
        CHECK(onlyIn(statements(model), statements(saved)) == onlyIn(statements(saved), statements(model)));
        CHECK(saved[saved.entry].name == model[model.entry].name);
        CHECK((format == formatNamed("mindir") || bool(saved.focus) == bool(model.focus)));
    }
}

} // namespace

TEST_CASE("a .dat dump gives graphs, weights, calls and the failing node", "[mindspore]") {
    const Model model = readModelFromMemory(datDump);
    CHECK(model.format == formatNamed("mindspore-dat"));
    CHECK(nodeCount(model) == 3);
    CHECK(model[model.entry].inputs.size() == 1);
    CHECK(valueNamed(model, "para2").constant->tensor().isMissing());
    CHECK(mindspore::parameterName(model, findValue(model, "para2")) == "dense.weight");
    CHECK(typeText(valueNamed(model, "1").type) == "tuple<float32, float32, int>");

    const GraphId inner = findGraph(model, "fg_8");
    CHECK(model[findNode(model, "1")].callee == inner);
    CHECK(model[inner].parent == model.entry);
    const Node& matMul = model[findNode(model, "1", inner)];
    CHECK(matMul.op == "MatMul");
    CHECK(matMul.scope == "Default/dense-Dense");
    CHECK(matMul.span.line == 17);
    CHECK(*matMul.attribute("transpose_b") == Datum::ofBool(true));
    CHECK(matMul.inputs[1] == findValue(model, "para2"));
    CHECK(model.focus == findNode(model, "1", inner));
    REQUIRE(model.diagnostics.size() == 2);
    CHECK(model.diagnostics[0].node == model.focus);
    CHECK_THAT(model.diagnostics[1].message, ContainsSubstring("fg_9"));
}

TEST_CASE("an .ir dump gives types, constants and outer values", "[mindspore]") {
    const Model model = readModelFromMemory(irDump);
    CHECK(model.diagnostics.empty());
    CHECK(model[model.entry].name == "net");
    CHECK(typeText(valueNamed(model, "para1_x").type) == "float32[?,4]");
    CHECK(mindspore::parameterName(model, findValue(model, "para2_w")) == "block.w");
    CHECK(typeText(valueNamed(model, "1").type) == "float32[8,4]");
    CHECK(typeText(valueNamed(model, "3").type) == "tuple<int, bool[3]>");
    CHECK(typeText(valueNamed(model, "para3_").type) == "int");

    const Node& cast = model[findNode(model, "0")];
    CHECK(toInts(constantOf(model, cast.inputs[0])->tensor()) == std::vector<std::int64_t>{1, 2, 3, 4});
    CHECK(cast.attribute("pad_mode")->text() == "VALID");
    CHECK(cast.attribute("eps")->asFloat() == 0.1F);

    // Two nodes are called x, and the type on the detail line tells which is meant.
    const Node& add = model[findNode(model, "y")];
    CHECK(add.inputs[0] == findValue(model, "0"));
    CHECK(add.scope == "Default/block");
    CHECK(model[add.graph].parent == model.entry);
    CHECK(model[findNode(model, "3")].inputs == std::vector{findValue(model, "2")});
}

TEST_CASE("an unreadable statement is reported at its place, and the rest opens", "[mindspore]") {
    std::string text = irDump;
    text.replace(text.find("Mul(%para1_x, "), 14, "Mul(%para1_x ; ");
    const Model model = readModelFromMemory(text);
    CHECK(nodeCount(model) == 4);
    REQUIRE(unreadCount(model) == 1);
    CHECK(model.diagnostics[0].span.line == 22);
    CHECK(model.diagnostics[0].span.column == 24);
}

TEST_CASE("a dump that is cut off anywhere opens as far as it goes", "[mindspore]") {
    const std::string whole = GENERATE(datDump, irDump);
    std::size_t nodesSoFar = 0;
    // Before the end of its first statement, it does not open.
    for (std::size_t length = whole.find('\n', whole.find(" = ", whole.find(") {"))); length < whole.rfind("Return");
         length += 7) {
        const Model model = readModelFromMemory(whole.substr(0, length));
        nodesSoFar = std::max(nodesSoFar, nodeCount(model));
        CHECK(nodeCount(model) + 1 >= nodesSoFar);
        CHECK_FALSE(model.diagnostics.empty());
    }
}

TEST_CASE("a dump opens without its line breaks, and a log gives several", "[mindspore]") {
    const std::string whole = GENERATE(datDump, irDump);
    std::string joined = whole;
    std::ranges::replace(joined, '\n', ' ');
    CHECK(onlyIn(statements(readModelFromMemory(joined)), statements(readModelFromMemory(whole))).empty());
    CHECK(unreadCount(readModelFromMemory(joined)) == 0);

    const Model second =
        readModelFromMemory("$ cat 01_parse.ir\n" + irDump + "$ cat 02_opt.dat\n" + datDump, {.dumpIndex = 1});
    CHECK(second.dumps == std::vector<std::string>{"01_parse.ir", "02_opt.dat"});
    CHECK(nodeCount(second) == 3);
}

TEST_CASE("the exception of an analyze_fail file is told at the failing node", "[mindspore]") {
    const Model model =
        readModelFromMemory("# The following shows the last analyze fail log message.\n"
                            "-------\n- Caught exception:\n-------\nShapes differ: 3 and 4.\n\n-------\n"
                            "# IR entry: @net\nsubgraph @net(%para1_x) {\n"
                            "#------------------------> 0\n  %0(y) = Add(%para1_x, %para1_x)\n  Return(%0)\n}\n");
    REQUIRE(model.diagnostics.size() == 1);
    CHECK(model.diagnostics[0].node == findNode(model, "y"));
    CHECK_THAT(model.diagnostics[0].message, Catch::Matchers::EndsWith(": Shapes differ: 3 and 4."));
    checkSaves(model);
}

TEST_CASE("MindSpore files without a graph that can be read are refused by name", "[mindspore]") {
    using namespace std::string_literals;
    CHECK_THROWS_WITH(readModelFromMemory("\xD8\x5E\x3A\x7F\0\0\0\0"s), ContainsSubstring("encrypted"));
    CHECK_THROWS_WITH(readModelFromMemory("\x1C\0\0\0MSL2\0\0\0\0"s), ContainsSubstring("Lite"));
    CHECK_THROWS_WITH(readModelFromMemory("\n\x17\n\3\n\1x\x12\0011\x1A\4ReLU\x22\7Default"),
                      ContainsSubstring("MindInsight"));
    CHECK_THROWS_WITH(readModelFromMemory("\n\0050.1.1\x3A\x40\n"), ContainsSubstring("truncated"));
}

TEST_CASE("a dump is the same graph after a save, edits included", "[mindspore]") {
    Model model = readModelFromMemory(GENERATE(datDump, irDump));
    checkSaves(model);

    const ValueId input = model[model.entry].inputs[0];
    model.edit(input).name = "my input (\"new\")\n";
    model.edit(input).type = Type::tensor(DType::Float16, Shape{{.symbol = "batch size"}, {4}});
    const ValueId scale =
        model.addConstant(model.entry, {}, Datum::ofTensor(filledTensor(DType::Float16, {}, 0.1).loaded()));
    const NodeId added = model.addNode(model.entry, {.op = "Mul", .name = "a) b", .inputs = {input, scale}});
    model.edit(added).setAttribute("sizes", Datum::ofInts(std::vector<std::int64_t>{-1, 2}));
    model.edit(added).setAttribute("rate", Datum::ofFloat(0.1));
    model.addOutput(model.entry, model.addResult(added, "scaled"));
    checkSaves(model);
    CHECK(lossesOnSave(model, formatNamed("mindspore-ir")).empty());

    model.edit(added).setAttribute("note", Datum::ofString("two\nlines"));
    CHECK_THAT(lossesOnSave(model, formatNamed("mindspore-ir")).at(0), ContainsSubstring("a) b"));
}

TEST_CASE("every public MindSpore file is the same graph after a save", "[mindspore]") {
    for (const auto& entry : std::filesystem::directory_iterator(test::sharedPath("corpus/mindspore"))) {
        if (entry.path().extension() != ".tsv") {
            CAPTURE(entry.path());
            checkSaves(readModel(entry.path()));
        }
    }
}
