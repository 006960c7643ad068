#include "core/catalog/catalog.h"

#include "core/backends/ort/ort.h"
#include "core/backends/step/step.h"
#include "core/dialects/aten/dialect.h"
#include "core/dialects/mindspore/dialect.h"
#include "core/dialects/onnx/dialect.h"
#include "core/formats/mindspore/formats.h"
#include "core/formats/onnx/files/formats.h"
#include "core/formats/onnx/printed/formats.h"
#include "core/formats/torch_archive/format.h"
#include "core/formats/torch_export/files/formats.h"
#include "core/formats/torch_mlir/torch_mlir.h"
#include "core/formats/torchscript_text/torchscript_text.h"
#include "core/passes/passes.h"
#include "core/passes/replace/replace.h"
#include "core/passes/simplify/simplify.h"

namespace graphloupe {
namespace {

struct Formats {
    std::vector<FileFormat> files;
    std::vector<FormatInfo> infos;

    void add(const Dialect& dialect, const std::vector<FileFormat>& added) {
        for (FileFormat format : added) {
            format.info.format = static_cast<Format>(files.size());
            format.info.dialect = &dialect;
            infos.push_back(format.info);
            files.push_back(std::move(format));
        }
    }
};

Formats& formatList() {
    static Formats list = [] {
        Formats formats;
        formats.add(onnxDialect(), onnx_format::formats());
        formats.add(onnxDialect(), onnx_format::printedFormats());
        // Before TorchScript, which would take these archives and lines for damaged ones of its own.
        formats.add(torchExportDialect(), fx::formats());
        formats.add(torchScriptDialect(), {torchArchiveFormat(), torchScriptTextFileFormat()});
        formats.add(torchMlirDialect(), {torchMlirFileFormat()});
        formats.add(mindspore::dialect(), mindspore::formats());
        return formats;
    }();
    return list;
}

std::vector<Pass>& passList() {
    static std::vector<Pass> list{passes::simplify(),        passes::removeDeadNodes(),  passes::foldConstants(),
                                  passes::inlineFunctions(), passes::convertOpset(),     passes::convertPrecision(),
                                  passes::setDimension(),    passes::makeBatchDynamic(), passes::replaceNodes()};
    return list;
}

std::vector<BackEnd>& backEndList() {
    static std::vector<BackEnd> list = [] {
        std::vector<BackEnd> backEnds{stepBackEnd()};
        std::ranges::transform(ortLevels, std::back_inserter(backEnds), ortBackEnd);
        return backEnds;
    }();
    return list;
}

} // namespace

std::span<const FormatInfo> allFormats() {
    return formatList().infos;
}

std::span<const FileFormat> allFileFormats() {
    return formatList().files;
}

std::span<const Pass> allPasses() {
    return passList();
}

std::span<const BackEnd> allBackEnds() {
    return backEndList();
}

void registerFormat(const Dialect& dialect, FileFormat format) {
    formatList().add(dialect, {std::move(format)});
}

void registerPass(Pass pass) {
    passList().push_back(std::move(pass));
}

void registerBackEnd(BackEnd backEnd) {
    const auto same = std::ranges::find(backEndList(), backEnd.name, &BackEnd::name);
    (same == backEndList().end() ? backEndList().emplace_back() : *same) = std::move(backEnd);
}

} // namespace graphloupe
