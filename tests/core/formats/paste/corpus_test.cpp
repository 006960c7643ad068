#include "core/base/text.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/traversal.h"
#include "tests/core/formats/paste/reading.h"
#include "tests/support/files.h"

#include <QString>
#include <QStringList>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

using namespace graphloupe;
using namespace graphloupe::test;

namespace {

struct Entry {
    std::filesystem::path path;
    /// One for each dump.
    std::vector<std::size_t> nodeCounts;
};

/// The files of a folder's index that it gives a count for.
std::vector<Entry> indexOf(const std::string& folder) {
    const std::filesystem::path root = sharedPath("corpus/" + folder);
    std::vector<Entry> entries;
    for (const QString& row : QString::fromStdString(readFile(root / "INDEX.tsv")).split('\n', Qt::SkipEmptyParts)) {
        const QStringList cells = row.split('\t');
        if (cells[1][0].isDigit()) {
            entries.push_back({root / cells[0].toStdString()});
            for (const QString& count : cells[1].split(',')) {
                entries.back().nodeCounts.push_back(count.toULong());
            }
        }
    }
    return entries;
}

void checkAllIsRead(const Model& model) {
    for (const std::string& problem : problemsOf(model)) {
        INFO(problem);
        CHECK(problem.find("cannot read") == std::string::npos);
    }
}

} // namespace

TEST_CASE("every file of the corpus opens whole, with the node count of its index", "[corpus]") {
    for (const Entry& entry : indexOf(GENERATE("torchscript", "mlir", "mindspore", "onnx"))) {
        for (std::size_t dump = 0; dump < entry.nodeCounts.size(); ++dump) {
            INFO(entry.path.filename().string() << ", dump " << dump + 1);
            Model model;
            CHECK_NOTHROW(model = readModel(entry.path, {.dumpIndex = dump}));
            CHECK(nodeCount(model) == entry.nodeCounts[dump]);
            CHECK(std::max<std::size_t>(model.dumps.size(), 1) == entry.nodeCounts.size());
            checkAllIsRead(model);
        }
    }
}

TEST_CASE("the pasted samples open with the node counts they are known to have", "[corpus]") {
    const auto [name, count] = GENERATE(table<std::string, std::size_t>({{"onnx_text_pasted.txt", 4},
                                                                         {"torchscript_pasted.txt", 325},
                                                                         {"torch_mlir_pass_dump.txt", 156},
                                                                         {"mindspore_pasted.txt", 11}}));
    INFO(name);
    const Model model = readModel(sharedPath("samples/" + name));
    CHECK(nodeCount(model) == count);
    checkAllIsRead(model);
}

TEST_CASE("every Torch dump of the corpus is the same graph after a save", "[corpus][text]") {
    for (const Entry& entry : indexOf(GENERATE("torchscript", "mlir"))) {
        for (std::size_t dump = 0; dump < entry.nodeCounts.size(); ++dump) {
            INFO(entry.path.filename().string() << ", dump " << dump + 1);
            const Model model = readModel(entry.path, {.dumpIndex = dump});
            CHECK(problemsOf(model) == std::vector<std::string>());
            const Model reopened = savedAndOpened(model);
            CHECK(problemsOf(reopened) == std::vector<std::string>());
            checkSameGraphs(reopened, model);
            const std::vector<std::string> losses = lossesOnSave(model, model.format);
            CAPTURE(losses);
            CHECK(losses.size() == (model.dumps.size() > 1 ? 1 : 0));
        }
    }
}

TEST_CASE("every Torch dump of the corpus opens without its indentation, and without its line breaks",
          "[corpus][text]") {
    for (const Entry& entry : indexOf(GENERATE("torchscript", "mlir"))) {
        INFO(entry.path.filename().string());
        QStringList lines;
        QStringList numbered;
        for (const QString& line : QString::fromStdString(readFile(entry.path)).split('\n')) {
            numbered << QString::number(numbered.size() + 1) + line;
            // A comment that quotes statements has no end to be found once the line breaks are gone.
            if (!line.trimmed().startsWith('#') || line.contains(" = ")) {
                lines << (line.trimmed().startsWith("// ") && !line.contains("IR Dump") ? "" : line.trimmed());
            }
        }
        const Model expected = readModel(entry.path);
        checkSameGraphs(readDump(lines.join('\n').toStdString()), expected);
        checkSameGraphs(readDump(lines.join(' ').toStdString()), expected);
        if (!entry.path.stem().string().ends_with("_log")) {
            checkSameGraphs(readDump(numbered.join(' ').toStdString()), expected);
        }
    }
}
