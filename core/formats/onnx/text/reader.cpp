#include "core/formats/onnx/text/reader.h"

#include "core/base/text_file.h"
#include "core/formats/limit_checks.h"
#include "core/formats/onnx/text/parsers.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

/// The opset that exporters mostly wrote with each IR version, from version 3 on.
constexpr std::array<std::int64_t, 8> usualOpsets{8, 9, 10, 11, 13, 17, 19, 21};
constexpr std::int64_t assumedIrVersion = 8;

/// Protobuf text has the opsets last, so they are the first thing that a cut-off takes.
void assumeVersions(onnx::ModelProto& proto, std::vector<Diagnostic>& diagnostics) {
    if (!proto.has_ir_version()) {
        proto.set_ir_version(assumedIrVersion);
    }
    if (proto.opset_import().empty() && proto.ir_version() >= 3) {
        const std::int64_t opset = usualOpsets[std::min<std::size_t>(proto.ir_version() - 3, usualOpsets.size() - 1)];
        proto.add_opset_import()->set_version(opset);
        diagnostics.push_back({Severity::Warning, fmt::format("the text names no opset, so {} is assumed", opset)});
    }
}

std::vector<Dump> findDumps(std::string_view text) {
    std::vector<Dump> dumps;
    for (const auto find : {findProtobufTextDumps, findJsonDumps, findSyntaxDumps}) {
        std::ranges::move(find(text), std::back_inserter(dumps));
    }
    std::ranges::sort(dumps, {}, &Dump::begin);
    return dumps;
}

void read(Model& model, const Dump& dump, Progress& progress) {
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    ParseNotes notes(*model.sourceText, model.diagnostics, progress);
    const Lexer lexer(*model.sourceText, dump.begin, dump.end);
    if (dump.format == formatNamed("onnx-syntax")) {
        parseSyntax(lexer, proto, notes);
    } else {
        parseFields(lexer, dump.format == formatNamed("onnx-json"), proto, notes);
    }
    if (notes.isPartial) {
        assumeVersions(proto, model.diagnostics);
    }
    TensorDecoder tensors(model.path);
    decodeModel(proto, model, tensors, notes.spans, progress);
}

/// Only a comment needs its line to end.
bool startsLine(std::string_view line, std::string_view rest) {
    return rest.starts_with('<') && trimmed(line).starts_with("//") && atSyntaxHeader(Lexer(rest));
}

} // namespace

void ParseNotes::notePlace(const void* message, std::size_t begin, const Lexer& lexer) {
    spans[message] = lines.span(begin, lexer.position());
    if (spans.size() % 1024 == 0) {
        progress.report(static_cast<double>(lexer.position()), static_cast<double>(lexer.text().size()));
    }
}

void ParseNotes::noteError(const SyntaxError& error, const Lexer& lexer) {
    Lexer after(lexer.text(), error.offset);
    after.skipToken();
    if (after.isDone() && !trimmed(lexer.text()).ends_with('}')) {
        noteCutOff(lexer);
    } else {
        diagnostics.push_back(lines.unreadStatement(error));
    }
}

void ParseNotes::noteCutOff(const Lexer& lexer) {
    if (!std::exchange(isCutOff, true)) {
        const std::size_t last = lexer.text().find_last_not_of(" \t\n");
        diagnostics.push_back(
            lines.diagnostic(Severity::Error, "the text is cut off here", last, Diagnostic::Kind::CutOff));
    }
    isPartial = true;
}

std::optional<Model> readVerbatimText(const ByteSource& source, Format format, Progress& progress) {
    const Bytes start = source.read(0, 4096);
    Lexer lexer(start.view());
    const bool isSyntax = atSyntaxHeader(lexer);
    if ((!isSyntax && !atJsonModel(lexer) && lexer.word() != "ir_version") ||
        start.view().find('\r') != std::string::npos) {
        return std::nullopt;
    }
    Model model;
    model.format = isSyntax              ? formatNamed("onnx-syntax")
                   : lexer.peek() == ':' ? formatNamed("onnx-prototext")
                                         : formatNamed("onnx-json");
    if (model.format != format) {
        return std::nullopt;
    }
    requireTextSize(source.size());
    model.path = source.path();
    model.dumps = {"Dump 1"};
    const auto& text = model.sourceText = std::make_shared<const std::string>(source.read(0, source.size()).view());
    const std::vector<Dump> dumps = (isSyntax                                   ? findSyntaxDumps
                                     : model.format == formatNamed("onnx-json") ? findJsonDumps
                                                                                : findProtobufTextDumps)(*text);
    if (dumps.size() != 1 || !Lexer(*text, 0, dumps[0].begin).isDone() || !Lexer(*text, dumps[0].end).isDone()) {
        return std::nullopt;
    }
    try {
        read(model, dumps[0], progress);
    } catch (const Error&) {
        return std::nullopt;
    }
    return model.diagnostics.empty() ? std::optional(std::move(model)) : std::nullopt;
}

TextFormat textFormat() {
    return {findDumps, read, startsLine, findFirstTextLine};
}

} // namespace graphloupe::onnx_format
