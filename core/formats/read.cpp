#include "core/formats/read.h"

#include "core/base/error.h"
#include "core/base/text_file.h"
#include "core/formats/file_format.h"
#include "core/formats/foreign_files.h"
#include "core/formats/limit_checks.h"
#include "core/ir/gaps.h"
#include "core/ir/lookup.h"

namespace graphloupe {
namespace {

std::optional<Model> readWhole(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    for (const bool isLastRound : {false, true}) {
        for (const FileFormat& format : allFileFormats()) {
            if (!format.read || format.isAskedLast != isLastRound) {
                continue;
            }
            if (std::optional<Model> model = format.read(source, options, progress)) {
                if (options.dumpIndex > 0 && model->dumps.empty()) {
                    fail("there is no dump {}: it holds one model", options.dumpIndex + 1);
                }
                model->format = format.info.format;
                return model;
            }
        }
    }
    return std::nullopt;
}

std::optional<Model> readPasted(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    requireTextSize(source.size());
    std::vector<TextFormat> formats;
    for (const FileFormat& format : allFileFormats()) {
        if (format.text.findDumps) {
            formats.push_back(format.text);
        }
    }
    return readText(source.read(0, source.size()).view(), formats, options.dumpIndex, options.path, progress);
}

Model readAnyFormat(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    std::optional<Model> model = readWhole(source, options, progress);
    if (!model && mayBeText(source)) {
        model = readPasted(source, options, progress);
    }
    if (!model) {
        throw Error(whyNoModel(source));
    }
    return std::move(*model);
}

/// An empty picture would pass for a graph that computes nothing.
void requireSomeNode(const Model& model) {
    const auto gap = std::ranges::find_if(model.diagnostics, &Diagnostic::marksGap);
    if (gap != model.diagnostics.end() && model.nodeLimit() == 0) {
        fail("it begins like {}, but no node of it can be read: {}", formatInfo(model.format).title, gapText(*gap));
    }
}

Model read(const ByteSource& source, std::string_view name, ReadOptions options, Progress& progress) {
    try {
        options.path = source.path();
        Model model = readAnyFormat(source, options, progress);
        requireSomeNode(model);
        requireWithinLimits(model);
        model.path = source.path();
        model.file = source.file ? source.file : model.file;
        if (!options.entry.empty()) {
            model.entry = findGraph(model, options.entry);
        }
        return model;
    } catch (const Error& error) {
        fail("cannot open {}: {}", name, error.what());
    } catch (const std::bad_alloc&) {
        fail("cannot open {}: it does not fit in memory", name);
    }
}

} // namespace

Model readModel(const std::filesystem::path& path, const ReadOptions& options, Progress& progress) {
    return read({.file = SourceFile::open(path)}, path.string(), options, progress);
}

Model readModelFromMemory(std::string bytes, const ReadOptions& options, Progress& progress) {
    return read({.memory = Bytes::fromString(std::move(bytes))}, "the input", options, progress);
}

} // namespace graphloupe
