// Every text fixture, as logs, notebooks and terminals change it. The expected graph is that of the clean text.

#include "core/base/error.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/traversal.h"
#include "tests/core/formats/paste/reading.h"
#include "tests/support/files.h"

#include <QString>
#include <QStringList>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <random>

using namespace graphloupe;
using namespace graphloupe::test;

namespace {

struct Fixture {
    std::string name;
    QStringList lines;
    std::size_t dumpCount = 0;
    std::string structure;
    std::size_t problemCount = 0;
};

/// A terminal drops some from the source lines that a dump quotes.
std::string withoutSpaces(std::string structure) {
    std::erase(structure, ' ');
    return structure;
}

void addFixture(std::vector<Fixture>& fixtures, std::string name, const std::string& text) {
    const Model model = readDump(text);
    INFO(name);
    CHECK(std::ranges::none_of(
        model.diagnostics, [](const Diagnostic& each) { return each.message.find("wrapped") != std::string::npos; }));
    fixtures.push_back({std::move(name), QString::fromStdString(text).remove('\r').trimmed().split('\n'),
                        model.dumps.size(), withoutSpaces(structureOf(model)), problemsOf(model).size()});
}

std::vector<Fixture> ownFixtures() {
    std::vector<Fixture> fixtures;
    for (const char* name : {"fx_code.txt", "fx_nodes.txt", "program.txt", "ir.txt", "printable.txt", "net.txt",
                             "net.ir", "net.dat", "net.mlir", "objects.mlir", "net.onnxtext"}) {
        addFixture(fixtures, name, readFile(projectPath("tests/fuzz/seeds") / name));
    }
    for (const char* name : {"torch_2_1.txt", "torch_2_5.txt", "torch_2_10.txt"}) {
        addFixture(fixtures, name, readFile(projectPath("tests/core/formats/torch_export/releases") / name));
    }
    const TemporaryFolder folder;
    for (const char* format : {"onnx-prototext", "onnx-json"}) {
        saveModel(readModel(projectPath("tests/fuzz/seeds/net.onnxtext")), folder / format, formatNamed(format));
        addFixture(fixtures, format, readFile(folder / format));
    }
    return fixtures;
}

std::vector<Fixture> corpusFixtures() {
    std::vector<std::filesystem::path> paths;
    for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator(sharedPath("corpus"))) {
        const QString extension = QString::fromStdString(path.extension().string());
        if (QStringList{".txt", ".mlir", ".ir", ".dat", ".onnxtext", ".onnxtxt", ".prototxt"}.contains(extension) &&
            std::filesystem::file_size(path) < 12'000) {
            paths.push_back(path);
        }
    }
    std::ranges::sort(paths);
    std::vector<Fixture> fixtures;
    for (const std::filesystem::path& path : paths) {
        addFixture(fixtures, path.filename().string(), readFile(path));
    }
    return fixtures;
}

const std::vector<Fixture>& fixturesOf(std::string_view origin) {
    if (origin == "own") {
        static const std::vector<Fixture> own = ownFixtures();
        return own;
    }
    static const std::vector<Fixture> corpus = corpusFixtures();
    return corpus;
}

/// `R` in braces is the rank, `N` the line's number, `T` a clock and `S` the seconds since the start.
const QStringList prefixes{"{R}: ",
                           "[1,{R}]<stdout>:",
                           "[rank{R}]: ",
                           "2024-05-01 {T} | INFO     | worker{R}:show:12 - ",
                           "May  1 {T} node-7 python[90{R}]: ",
                           "05-01 {T}  410{R}  410{R} I pytorch : ",
                           "[pod/train-{R}/main] ",
                           "trainer-{R}  | 2024-05-01T{T}Z ",
                           "[rank{R}]:V0501 {T} 139{R} torch/_dynamo/output_graph.py:1340] [0/0] [__graph_code] ",
                           "\x1B[36m(Worker pid=77{R}, ip=10.0.0.1)\x1B[0m ",
                           "#12 {S} ",
                           "[ {S}] app: ",
                           "# ",
                           "// ",
                           "> > ",
                           "E       ",
                           "{N}: ",
                           "log.txt-{N}-",
                           "build\tRun tests\t2024-05-01T{T}Z "};
constexpr int prefixesWithRank = 10;

QStringList withPrefix(QStringList lines, const QString& prefix, int rank = 0) {
    for (int number = 0; QString& line : lines) {
        const int milliseconds = 9'950 + 7 * number++ + rank;
        const std::string clock = fmt::format("12:00:{:02}.{:03}", milliseconds / 1000, milliseconds % 1000);
        line.prepend(QString(prefix)
                         .replace("{R}", QString::number(rank))
                         .replace("{N}", QString::number(number))
                         .replace("{T}", QString::fromStdString(clock))
                         .replace("{S}", QString::number(milliseconds / 1000.0, 'f', 3)));
    }
    return lines;
}

/// Signs, words and numbers that no real tool writes.
QString inventedPrefix(std::mt19937& random) {
    static const QStringList fields{"[job {N}]", "<out>", "(gpu0)", "{T}", "host-a.example", "Ω", "0x7f3a9c", "::", "|",
                                    "{S}s",      "--",    "tid=42", "*",   "stderr F",       "=>"};
    QString prefix;
    for (auto count = 1 + random() % 4; count > 0; --count) {
        prefix += fields[static_cast<qsizetype>(random() % fields.size())] + ' ';
    }
    return prefix;
}

std::string pythonQuoted(QString text) {
    return '\'' +
           text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\t', "\\t").toStdString() +
           '\'';
}

std::string notebookWith(const std::string& key, const QStringList& lines, int indent) {
    nlohmann::json output{{"output_type", "stream"}};
    for (const QString& line : lines) {
        output[key].push_back(line.toStdString() + '\n');
    }
    const nlohmann::json cell{{"cell_type", "code"}, {"outputs", {output}}, {"source", {"m = load()\n", "print(m)"}}};
    return nlohmann::json{{"cells", {cell}}, {"nbformat", 4}}.dump(indent, ' ', true);
}

QStringList jsonRecords(const QStringList& lines, const char* end, int rank = 0) {
    QStringList records;
    for (const QString& line : lines) {
        const nlohmann::json record{{"level", "info"},
                                    {"msg", line.toStdString() + end},
                                    {"rank", rank},
                                    {"time", 1.5 * static_cast<double>(records.size())}};
        records << QString::fromStdString(record.dump());
    }
    return records;
}

QString mixed(std::vector<QStringList> streams, int longestBurst, std::mt19937& random) {
    QStringList lines;
    for (std::size_t turn = 0; !streams.empty(); ++turn) {
        QStringList& stream = streams[(longestBurst == 1 ? turn : random()) % streams.size()];
        for (auto count = 1 + random() % longestBurst; count > 0 && !stream.empty(); --count) {
            lines << stream.takeFirst();
        }
        std::erase(streams, QStringList());
    }
    return lines.join('\n');
}

enum class Wrap : std::uint8_t { Terminal, TrimmingTerminal, Words };

QStringList wrapped(const QStringList& lines, qsizetype width, Wrap wrap) {
    QStringList pieces;
    for (QString line : lines) {
        while (line.size() > width) {
            const qsizetype space = wrap == Wrap::Words ? line.lastIndexOf(' ', width) : -1;
            const bool isAtSpace = space > 0 && !line.first(space).trimmed().isEmpty();
            pieces << line.first(isAtSpace ? space : width);
            line.remove(0, isAtSpace ? space + 1 : width);
            while (wrap == Wrap::TrimmingTerminal && pieces.back().endsWith(' ')) {
                pieces.back().chop(1);
            }
        }
        pieces << line;
    }
    return pieces;
}

/// `same`, or what is wrong.
std::string outcomeOf(const Fixture& fixture, const std::string& text, std::size_t copies = 1, std::size_t copy = 0) {
    try {
        const Model model = readDump(text, copy * fixture.dumpCount);
        const std::vector<std::string> problems = problemsOf(model);
        if (problems.size() > fixture.problemCount) {
            const auto named =
                std::ranges::find_if(problems, [](const auto& each) { return each.find("wrapped") != each.npos; });
            return named == problems.end() ? problems.back() : *named;
        }
        if (model.dumps.size() != copies * fixture.dumpCount) {
            return fmt::format("{} dumps", model.dumps.size());
        }
        const std::string structure = withoutSpaces(structureOf(model));
        const std::size_t same = std::ranges::mismatch(structure, fixture.structure).in1 - structure.begin();
        return structure == fixture.structure
                   ? "same"
                   : "another graph: " + structure.substr(same - std::min<std::size_t>(same, 40), 80);
    } catch (const Error& error) {
        return error.what();
    }
}

} // namespace

TEST_CASE("any prefix on every line leaves the graph as it is", "[text][paste][sweep]") {
    std::mt19937 random(1);
    for (const Fixture& fixture : fixturesOf(GENERATE("own", "corpus"))) {
        QStringList tried = prefixes;
        for (int count = 0; count < 6; ++count) {
            tried << inventedPrefix(random) +
                         (count < 2 ? prefixes[static_cast<qsizetype>(random() % prefixes.size())] : "");
        }
        for (const QString& prefix : tried) {
            INFO(fixture.name << " after " << prefix.toStdString());
            const QStringList log =
                withPrefix(QStringList{"loading"} + fixture.lines + QStringList{"", "done"}, prefix);
            CHECK(outcomeOf(fixture, ("$ run.sh\n" + log.join('\n')).toStdString()) == "same");
        }
    }
}

TEST_CASE("words before the first line lose nothing, with and without a prefix", "[text][paste][sweep]") {
    for (const Fixture& fixture : fixturesOf("own")) {
        for (const QString words :
             {"Out[3]: ", "INFO:root:", "2024-05-01 12:00:01,123 - app - INFO - The model is: "}) {
            for (const QString prefix : {"", "0: ", "May  1 {T} host python[12]: "}) {
                INFO(fixture.name << " after " << (prefix + words).toStdString());
                QStringList lines = fixture.lines;
                lines[0].prepend(words);
                CHECK(outcomeOf(fixture, withPrefix(lines, prefix).join('\n').toStdString()) == "same");
            }
        }
    }
}

TEST_CASE("the lines of several ranks become a dump for each", "[text][paste][sweep]") {
    std::mt19937 random(2);
    for (const Fixture& fixture : fixturesOf("own")) {
        for (int form = 0; form <= prefixesWithRank; ++form) {
            const int ranks = 2 + static_cast<int>(random() % 3);
            std::vector<QStringList> streams(ranks);
            for (int rank = 0; rank < ranks; ++rank) {
                streams[rank] = form < prefixesWithRank ? withPrefix(fixture.lines, prefixes[form], rank)
                                                        : jsonRecords(fixture.lines, "", rank);
            }
            const int longestBurst = random() % 2 == 0 ? 1 : 6;
            INFO(fixture.name << " from " << ranks << " ranks in bursts of " << longestBurst << ": "
                              << streams[0][0].toStdString());
            CHECK(outcomeOf(fixture, mixed(streams, longestBurst, random).toStdString(), ranks, random() % ranks) ==
                  "same");
        }
        INFO(fixture.name);
        const QStringList chatter = withPrefix(QStringList(12, "loading shard (3 of 8)"), "[rank1]: ");
        CHECK(outcomeOf(fixture, mixed({withPrefix(fixture.lines, "[rank0]: "), chatter}, 3, random).toStdString()) ==
              "same");
        std::vector<QStringList> ofHosts;
        for (const QString host : {"alpha", "beta"}) {
            for (const int rank : {0, 1}) {
                ofHosts.push_back(withPrefix(fixture.lines, host + ": [default{R}]:", rank));
            }
        }
        CHECK(outcomeOf(fixture, mixed(ofHosts, 3, random).toStdString(), 4, 3) == "same");
    }
}

TEST_CASE("a rank's dump is named after it, and keeps the lines of the log", "[text][paste]") {
    std::mt19937 random(3);
    const QStringList lines{"graph(%x : Tensor):", "  %y : Tensor = aten::neg(%x)", "  return (%y)"};
    const std::string log =
        mixed({withPrefix(lines, "[rank0]: "), withPrefix(lines, "[rank1]: ")}, 1, random).toStdString();
    const Model second = readDump(log, 1);
    CHECK(second.dumps == std::vector<std::string>{"Dump 1 (rank0)", "Dump 2 (rank1)"});
    CHECK(nodeNamed(second, "y").span == SourceSpan{4, 12, 4});
}

TEST_CASE("a dump within a quoted string opens", "[text][paste][sweep]") {
    for (const Fixture& fixture : fixturesOf(GENERATE("own", "corpus"))) {
        const QString whole = fixture.lines.join('\n');
        QStringList pieces;
        for (const QString& line : fixture.lines) {
            pieces << QString::fromStdString(pythonQuoted(line + '\n'));
        }
        const std::map<std::string, std::string> forms{
            {"repr", "In [3]: str(m)\nOut[3]: " + pythonQuoted(whole) + "\n\nIn [4]: "},
            {"bytes", "b" + pythonQuoted(whole)},
            {"pprint", ('(' + pieces.join("\n ") + ')').toStdString()},
            {"list", ('[' + pieces.join(", ") + ']').toStdString()},
            {"JSON log",
             "{\"msg\": \"start\"}\n" + nlohmann::json{{"msg", whole.toStdString()}, {"pid", 7}}.dump(-1, ' ', true)},
            {"a record for each line", jsonRecords(fixture.lines, "").join('\n').toStdString()},
            {"Docker's log file", jsonRecords(withPrefix(fixture.lines, "{T} INFO "), "\r\n").join('\n').toStdString()},
            {"notebook", notebookWith("text", fixture.lines, 1)},
            {"notebook on one line", notebookWith("text", fixture.lines, -1)},
            {"repr in a notebook", notebookWith("text/plain", {QString::fromStdString(pythonQuoted(whole))}, 1)}};
        for (const auto& [name, text] : forms) {
            INFO(fixture.name << " as " << name);
            CHECK(outcomeOf(fixture, text) == "same");
        }
    }
}

TEST_CASE("wrapped lines are joined, or named as the cause", "[text][paste][sweep]") {
    std::mt19937 random(4);
    int tried = 0;
    int joined = 0;
    for (const Fixture& fixture : fixturesOf(GENERATE("own", "corpus"))) {
        for (int round = 0; round < 12; ++round) {
            const auto width = static_cast<qsizetype>(round < 3 ? 80 : 60 + random() % 100);
            const auto wrap = static_cast<Wrap>(round % 3);
            const QStringList before = round / 3 == 2 ? withPrefix(fixture.lines, "[rank0]: ") : fixture.lines;
            const QStringList lines = wrapped(before, width, wrap);
            // In a numbered listing, a rest that is only a number cannot be told from an empty line.
            if (lines == before || (round / 3 == 3 && fixture.lines[0][0].isDigit())) {
                continue;
            }
            const std::string outcome =
                outcomeOf(fixture, withPrefix(lines, round / 3 == 3 ? "> " : "").join('\n').toStdString());
            INFO(fixture.name << " at " << width << " in round " << round << ": " << outcome);
            CHECK((outcome == "same" || outcome.find("wrapped at column") != std::string::npos));
            ++tried;
            joined += outcome == "same" ? 1 : 0;
        }
    }
    CAPTURE(joined, tried);
    CHECK(joined * 10 >= tried * 9);
}

TEST_CASE("what is commented out or quoted beside a dump stays out of it", "[text][paste]") {
    const std::string function =
        "func.func @f(%x: !torch.int) -> !torch.int {\n"
        "  %y = torch.aten.neg.int %x : !torch.int -> !torch.int\n  return %y : !torch.int\n}\n";
    const QString prefix = GENERATE("", "0: ");
    const QString comment = withPrefix(QString::fromStdString(function).split('\n'), "// ").join('\n');
    const QString note =
        "a.mlir:2:8: note: see current operation: %0 = torch.aten.neg.int %x : !torch.int -> !torch.int";
    const QString text = comment + '\n' + QString::fromStdString(function) + note;
    const Model model = readDump(withPrefix(text.split('\n'), prefix).join('\n').toStdString());
    CHECK(model.dumps.size() == 1);
    checkSameGraphs(model, readDump(function));

    const QString excerpt = "%a : Tensor = aten::neg(%x)\n%b : Tensor = aten::neg(%a)";
    CHECK(nodeCount(readDump(withPrefix(excerpt.split('\n'), "[DUMP a.cpp:012] ").join('\n').toStdString())) == 2);
}
