#include "core/base/error.h"
#include "core/formats/file_format.h"
#include "core/formats/paste/cleaning.h"
#include "core/formats/save.h"
#include "core/ir/traversal.h"
#include "tests/core/formats/paste/reading.h"

#include <QString>
#include <QStringEncoder>
#include <QStringList>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <random>

using namespace graphloupe;
using namespace graphloupe::test;

namespace {

const QString torchScript = R"(graph(%x : Float(2, 3),
      %flag : bool):
  %one : int = prim::Constant[value=1]() # net.py:3:4
  %note : str = prim::Constant[value="a 5 # b"]()
  %row : Float(3) = prim::Constant[value= 6  7  8 [ CPUFloatType{3} ]]()
  %y : Tensor = prim::If(%flag) # net.py:4:4
    block0():
       = prim::Print(%note)
      %sum : Tensor = aten::add(%x, %row, %one), scope: Net/Add[0]
      -> (%sum)
    block1():
      -> (%x)
  return (%y))";

const QString mlir = R"(// What a pass printed.
module {
  func.func @main(%x: !torch.vtensor<[2,3],f32>, %flag: !torch.bool) -> !torch.vtensor<[2,3],f32> {
    %int4 = torch.constant.int 4
    %int5 = torch.constant.int 5
    %y = torch.prim.If %flag -> (!torch.vtensor<[2,3],f32>) {
      torch.runtime.assert %flag, "a } return b"
      %sum = torch.aten.add.Scalar %x, %int4, %int5 : !torch.vtensor<[2,3],f32>, !torch.int, !torch.int -> !torch.vtensor<[2,3],f32>
      torch.prim.If.yield %sum : !torch.vtensor<[2,3],f32>
    } else {
      torch.prim.If.yield %x : !torch.vtensor<[2,3],f32>
    }
    return %y : !torch.vtensor<[2,3],f32>
  }
})";

/// `$` in the prefix stands for the line's number.
QString prefixed(const QString& text, const QString& prefix, int firstNumber = 1, const QString& joint = "\n") {
    QStringList lines = text.split('\n');
    for (QString& line : lines) {
        line.prepend(QString(prefix).replace('$', QString::number(firstNumber++)));
    }
    return lines.join(joint);
}

void checkOpensAs(const QString& pasted, const QString& original) {
    INFO(pasted.toStdString());
    const Model model = readDump(pasted.toStdString());
    CHECK(problemsOf(model) == std::vector<std::string>());
    CHECK(model.dumps.size() == 1);
    checkSameGraphs(model, readDump(original.toStdString()));
}

} // namespace

TEST_CASE("line numbers and log prefixes are blanked, and statements keep their places", "[text][paste]") {
    const QString dump = GENERATE(torchScript, mlir);
    const QString prefix =
        GENERATE("$ ", "  $. ", "$", "$\t", "$: ", "$) ", " $ | ", "$ │ ", "$→", "00$ ", "dump.txt:$:", "> ", ">> ",
                 "> > $ ", "+", "E   ", "[DUMP graph_fuser.cpp:012] ",
                 "[rank0]:", "I1225 12:00:01.123456  471 pass.cc:88] ", "[W1225 12:00:01.12 init.cpp:7] ",
                 "2024-01-02 03:04:05,678 - trainer - INFO - ", "INFO:root:", "2024-01-02T03:04:05.6789Z ",
                 "[2024-01-02 03:04:05] [debug] ", "2024-01-02 03:04:05.1: I a/b.cc:3] ", "(Worker pid=12) ",
                 "trainer-1  | ", "$ [DEBUG a.cpp:1] ", "12:00:01 $. ");
    const QString pasted = "Some page\n" + prefixed(dump, prefix, GENERATE(1, 95)) + "\nSign in to comment\n";
    checkOpensAs(pasted, dump);

    const SourceSpan span = nodeNamed(readDump(pasted.toStdString()), "sum").span;
    CHECK(pasted.split('\n')[span.line - 1].toUtf8().mid(span.column - 1).startsWith("%sum"));
}

TEST_CASE("a dump opens however the clipboard treated it", "[text][paste]") {
    const QString dump = GENERATE(torchScript, mlir);
    const auto replaced = [&](const QString& from, const QString& to) { return QString(dump).replace(from, to); };
    checkOpensAs(replaced("\n", "\r\n"), dump);
    checkOpensAs(replaced("\n", "\r"), dump);
    checkOpensAs(replaced("\n", "\n\n"), dump);
    checkOpensAs(replaced("\n", " "), dump);
    checkOpensAs(replaced(" ", "\u00A0"), dump);
    checkOpensAs(replaced("\"", "\u201D"), dump);
    checkOpensAs(dump.toHtmlEscaped(), dump);
    checkOpensAs(replaced("%y ", "%y " + QString(QChar(0))), dump);
    checkOpensAs("\uFEFF" + dump, dump);
    checkOpensAs("\x1B[32m" + replaced("\n", "\x1B[0m\n\x1B[1;32m"), dump);
    checkOpensAs("I get this:\n\n```text\n" + dump + "\n```\nWhy (and how)? {\n", dump);
    checkOpensAs("'" + replaced("\n", "\\n") + "'", dump);
    checkOpensAs("title\n\n" + prefixed(dump, "$\n"), dump);
    checkOpensAs(prefixed(QString(dump.count('\n'), '\n'), "$") + '\n' + dump, dump);
    checkOpensAs(prefixed(dump, "$ ", 1, " "), dump);
    checkOpensAs(prefixed(dump, "$", 1, " "), dump);
    checkOpensAs(prefixed(dump, "$. ", 98, " "), dump);
    checkOpensAs(prefixed(dump, "[DUMP a.cpp:001] ", 1, " "), dump);

    const QByteArray utf16 = QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(dump);
    checkSameGraphs(readDump(utf16.toStdString()), readDump(dump.toStdString()));
}

TEST_CASE("what only looks like a paste's traces is left alone", "[text][paste]") {
    const std::string text =
        GENERATE("\"dims\": [\n  1,\n  2,\n  3\n]\n", "[\n1.5,\n2.5,\n3.5,\n4.5\n]\n",
                 "<\n  ir_version: 7\n>\ng (float[N] X) => (float[N] Y) {\n[add] Y = Add(X, X)\n}\n",
                 "doc_string: \"a\u00A0b &lt; \u201Cc\u201D\"\n",
                 "dims: 1 dims: 2 dims: 3 dims: 4 dims: 5 name: \"6 a 7 b 8 c\"");
    std::vector<TextFormat> formats;
    for (const FileFormat& format : allFileFormats()) {
        if (format.text.findDumps) {
            formats.push_back(format.text);
        }
    }
    std::string normalized = text;
    normalizeCharacters(normalized);
    CHECK(cleanPaste(normalized, formats).text == text);
}

TEST_CASE("a log lists its dumps by pass name, whatever their formats", "[text][paste]") {
    const std::string log = (prefixed("Before fusion: \n" + torchScript, "[DUMP fuser.cpp:100] ") + "\nchatter {\n" +
                             "// -----// IR Dump After CSE (cse) //----- //\n" + mlir + "\ndone }\n" + torchScript)
                                .toStdString();
    CHECK(readDump(log).dumps == std::vector<std::string>{"Before fusion", "After CSE (cse)", "Dump 3"});
    CHECK(readDump(log, 1).format == formatNamed("torch-mlir"));
    CHECK(nodeNamed(readDump(log, 2), "one").span.line == 35);
    CHECK_THROWS_WITH(readDump(log, 3), Catch::Matchers::ContainsSubstring("no dump 4"));
}

TEST_CASE("a dump that is cut off opens as far as it goes, and says so", "[text][paste]") {
    const std::string dump = GENERATE(torchScript, mlir).toStdString();
    std::size_t previous = 0;
    for (std::size_t length = dump.find("%x") + 2; length + 1 < dump.size(); ++length) {
        INFO(dump.substr(0, length));
        Model model;
        try {
            model = readDump(dump.substr(0, length));
        } catch (const Error& error) {
            // What was cut short may pass for the rest of the statement before it.
            CHECK(previous <= 1);
            CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring("no node of it can be read"));
            continue;
        }
        CHECK(nodeCount(model) > 0);
        CHECK(!problemsOf(model).empty());
        if (dump[length] == '\n') {
            CHECK(nodeCount(model) >= std::exchange(previous, nodeCount(model)));
        }
    }
    CHECK(previous == nodeCount(readDump(dump)));
}

TEST_CASE("a damaged dump opens or is refused, and what opens can be saved", "[text][paste]") {
    const std::string dump = GENERATE(torchScript, mlir).toStdString();
    constexpr std::string_view marks = "(){}[]<>\"%,:=\n #@^!1a\\";
    std::mt19937 random(7);
    int opened = 0;
    for (int round = 0; round < 500; ++round) {
        std::string damaged = dump;
        for (int change = 0; change < 3; ++change) {
            damaged.replace(random() % damaged.size(), random() % 3, random() % 2, marks[random() % marks.size()]);
        }
        INFO(damaged);
        std::optional<Model> model;
        try {
            model = readDump(damaged);
        } catch (const Error&) {
            continue;
        }
        ++opened;
        CHECK_NOTHROW(lossesOnSave(*model, model->format));
    }
    CHECK(opened > 450);
}
