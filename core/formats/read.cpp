#include "core/formats/read.h"

#include "core/formats/foreign_files.h"
#include "core/formats/limit_checks.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/onnx/binary.h"
#include "core/formats/onnx/text/reader.h"
#include "core/formats/paste/text_format.h"
#include "core/formats/torch_archive/torch_archive.h"
#include "core/ir/error.h"
#include "core/ir/gaps.h"
#include "core/ir/lookup.h"

namespace graphloupe {
namespace {

struct BinaryFormat {
    bool (*recognises)(const ByteSource&);
    Model (*read)(const ByteSource&, const ReadOptions&, Progress&);
};

// ONNX has no signature, so it is asked last.
constexpr BinaryFormat binaryFormats[] = {
    {isTorchFile, readTorchArchive},
    {mindspore::isMindIr, mindspore::readMindIr},
    {onnx_format::isBinaryOnnx, onnx_format::readBinaryOnnx},
};

Model readAnyFormat(const ByteSource& source, const ReadOptions& options, Progress& progress) {
    for (const BinaryFormat& format : binaryFormats) {
        if (!format.recognises(source)) {
            continue;
        }
        if (options.dumpIndex > 0) {
            fail("there is no dump {}: it holds one model", options.dumpIndex + 1);
        }
        return format.read(source, options, progress);
    }
    if (auto model = options.dumpIndex == 0 ? onnx_format::readVerbatimText(source, progress) : std::nullopt) {
        return std::move(*model);
    }
    if (mayBeText(source)) {
        requireTextSize(source.size());
        if (auto model = readText(source.read(0, source.size()).view(), options, progress)) {
            return std::move(*model);
        }
    }
    throw Error(whyNoModel(source));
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
