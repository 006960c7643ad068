#pragma once

#include "core/formats/onnx/model_decoder.h"
#include "core/formats/onnx/text/lexer.h"
#include "core/formats/paste/text_format.h"

namespace graphloupe::onnx_format {

/// What a parser notes beside the message that it fills.
struct ParseNotes {
    ParseNotes(std::string_view text, std::vector<Diagnostic>& sink, Progress& watcher)
        : lines(text), diagnostics(sink), progress(watcher) {}

    /// Of what was read from `begin` up to the lexer's position.
    void notePlace(const void* message, std::size_t begin, const Lexer& lexer);
    /// An error in the last token of the text is that of a cut-off.
    void noteError(const SyntaxError& error, const Lexer& lexer);
    void noteCutOff(const Lexer& lexer);

    LineIndex lines;
    SpanTable spans;
    std::vector<Diagnostic>& diagnostics;
    Progress& progress;
    /// The text is only a part of a model: it is cut off, or has just the graph.
    bool isPartial = false;
    bool isCutOff = false;
};

/// See TextFormat::findFirstLine.
std::size_t findFirstTextLine(std::string_view line);
std::vector<Dump> findProtobufTextDumps(std::string_view text);
std::vector<Dump> findJsonDumps(std::string_view text);
std::vector<Dump> findSyntaxDumps(std::string_view text);
/// Whether `{` and one of a model's keys are next.
bool atJsonModel(Lexer lexer);
/// Whether `<` and one of the keys of a model's or a function's header are next.
bool atSyntaxHeader(Lexer lexer);

/// Protobuf text, or with `isJson` protobuf's JSON.
void parseFields(Lexer lexer, bool isJson, onnx::ModelProto& proto, ParseNotes& notes);
void parseSyntax(Lexer lexer, onnx::ModelProto& proto, ParseNotes& notes);

} // namespace graphloupe::onnx_format
