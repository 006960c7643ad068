#include "core/formats/onnx/printed/formats.h"

#include "core/base/text.h"
#include "core/formats/limit_checks.h"
#include "core/formats/onnx/printed/parsers.h"
#include "core/ir/dialect.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

std::vector<Dump> findPrintedDumps(std::string_view text) {
    std::vector<Dump> dumps = findIrDumps(text);
    std::ranges::move(findPrintableDumps(text), std::back_inserter(dumps));
    std::ranges::sort(dumps, {}, &Dump::begin);
    return dumps;
}

/// From a line `# opset 11` above the dump, which is the user's way to say what the printer does not.
std::optional<std::int64_t> statedOpset(std::string_view before) {
    before = trimmed(before);
    Scanner in(before, lineBegin(before, before.size()));
    in.takeWhile([](char c) { return c != '#'; });
    return in.accept("# opset ") ? parseInt(trimmed(in.rest())) : std::nullopt;
}

void readPrinted(Model& model, const Dump& dump, Progress& progress) {
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    PrintedText text(model, dump, progress);
    const bool isPrintable = dump.format == formatNamed(printableFormatName);
    isPrintable ? parsePrintableGraph(text, proto) : parseIrText(text, proto);
    supplyOmittedFacts(text, proto, statedOpset(std::string_view(*model.sourceText).substr(0, dump.begin)));
    TensorDecoder tensors({}, nullptr, text.tensors);
    decodeModel(proto, model, tensors, text.notes.spans, progress);
    if (isPrintable) {
        requireWithinLimits(model);
        model.dialect().completeTypes(model, progress);
    }
}

std::size_t findFirstPrintedLine(std::string_view line) {
    if (line.ends_with(" (") || line.ends_with(" {")) {
        return findSign(line, "graph ");
    }
    return line.ends_with("graph(") ? findSign(line, "graph(") : findSign(line, "ir_version=");
}

} // namespace

TextFormat printedTextFormat() {
    return {.findDumps = findPrintedDumps, .read = readPrinted, .findFirstLine = findFirstPrintedLine};
}

std::vector<FileFormat> printedFormats() {
    return {{.info = {irFormatName, "ONNX as onnx_ir prints it", ".txt", {".md"}}, .text = printedTextFormat()},
            {.info = {printableFormatName, "ONNX as printable_graph prints it", ".txt"}}};
}

} // namespace graphloupe::onnx_format
