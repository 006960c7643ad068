#include "core/formats/torch_export/text/trailer.h"

#include "core/formats/torch_export/sympy.h"

namespace graphloupe::fx {
namespace {

constexpr std::pair<InputKind, std::string_view> printedKinds[] = {
    {InputKind::Parameter, "PARAMETER"},    {InputKind::Buffer, "BUFFER"},
    {InputKind::TransientBuffer, "BUFFER"}, {InputKind::TensorConstant, "CONSTANT_TENSOR"},
    {InputKind::Object, "CUSTOM_OBJ"},      {InputKind::Token, "TOKEN"},
    {InputKind::User, "USER_INPUT"}};

std::string textIn(const PythonExpression* string) {
    return string && string->literal.is(Datum::Kind::String) ? string->literal.text() : "";
}

void addSpec(Trailer& trailer, bool isInput, std::string name, std::string_view kind, std::string target,
             bool isTransient) {
    if (!isInput) {
        trailer.outputs.emplace_back(std::move(name), kind.ends_with("_MUTATION") ? std::move(target) : "");
        return;
    }
    const auto* found = std::ranges::find(printedKinds, kind, [](const auto& entry) { return entry.second; });
    const InputKind known = found == std::end(printedKinds) ? InputKind::User : found->first;
    trailer.inputs.push_back({{std::move(name), isTransient ? InputKind::TransientBuffer : known, std::move(target)}});
}

/// `p_fc_weight: PARAMETER target='fc.weight'`, under `# inputs` and `# outputs`.
void readSpecLines(Scanner& in, Trailer& trailer) {
    bool isInput = true;
    for (in.skipWhitespace(); !in.atEnd() && !in.at("Range constraints:"); in.skipWhitespace()) {
        Scanner line(in.takeLine());
        if (line.peek() == '#') {
            isInput = !line.at("# outputs");
            continue;
        }
        const std::string name(line.takeWhile(isWordChar));
        if (!line.accept(": ")) {
            return;
        }
        const std::string_view kind = line.takeWhile(isWordChar);
        const std::string target(line.accept(" target=") && line.peek() == '\'' &&
                                         line.rest().find('\'', 1) != std::string_view::npos
                                     ? line.takeQuoted()
                                     : "");
        addSpec(trailer, isInput, name, kind, target, line.accept(" persistent=False"));
    }
}

/// Until PyTorch 2.6: `InputSpec(kind=<InputKind.PARAMETER: 2>, arg=TensorArgument(name='p'), target='fc.weight')`.
void readSpecObjects(const PythonExpression* specs, bool isInput, Trailer& trailer) {
    for (const PythonExpression& spec : specs ? std::span(specs->parts) : std::span<const PythonExpression>()) {
        const PythonExpression* kind = spec.keyword("kind");
        const PythonExpression* argument = spec.keyword("arg");
        const PythonExpression* persistent = spec.keyword("persistent");
        if (!kind || !argument) {
            throw SyntaxError("this entry of the signature has no kind or no argument", spec.offset);
        }
        addSpec(trailer, isInput, textIn(argument->keyword("name")),
                Scanner(kind->text, kind->text.find('.') + 1).takeWhile(isWordChar), textIn(spec.keyword("target")),
                persistent && persistent->literal == Datum::ofBool(false));
    }
}

/// In PyTorch 2.1: `inputs_to_parameters={'arg0_1': 'fc.weight'}`.
void readSpecTables(const PythonExpression& signature, Trailer& trailer) {
    for (const auto& [table, kind] :
         {std::pair<std::string_view, std::string_view>("inputs_to_parameters", "PARAMETER"),
          {"inputs_to_buffers", "BUFFER"},
          {"buffers_to_mutate", "BUFFER_MUTATION"}}) {
        const PythonExpression* entries = signature.keyword(table);
        for (std::size_t index = 0; entries && index + 1 < entries->parts.size(); index += 2) {
            addSpec(trailer, table.starts_with("inputs"), textIn(&entries->parts[index]), kind,
                    textIn(&entries->parts[index + 1]), false);
        }
    }
    trailer.listsAllOutputs = signature.keyword("output_specs") != nullptr;
}

/// `{s0: VR[2, int_oo]}`, and before that `ValueRanges(lower=2, upper=oo)`.
void readRanges(const PythonExpression& ranges, Trailer& trailer) {
    for (std::size_t index = 0; index + 1 < ranges.parts.size(); index += 2) {
        const PythonExpression& range = ranges.parts[index + 1];
        const auto bound = [&](std::size_t position) -> std::int64_t {
            const bool isBracketed = range.kind == PythonExpression::Kind::Subscript;
            const auto bounds = isBracketed ? std::span(range.parts[1].parts)
                                            : std::span(range.parts).subspan(range.parts.empty() ? 0 : 1);
            const PythonExpression* given = position < bounds.size() ? &bounds[position] : nullptr;
            given = given && given->kind == PythonExpression::Kind::Keyword ? given->parts.data() : given;
            return given && given->literal.is(Datum::Kind::Int) ? given->literal.asInt() : -1;
        };
        trailer.ranges.push_back({pythonText(formulaOfSympy(ranges.parts[index])), bound(0), bound(1)});
    }
}

} // namespace

bool atTrailer(std::string_view text) {
    return text.starts_with("Graph signature:") || text.starts_with("Graph Signature:");
}

Trailer parseTrailer(Scanner in) {
    Trailer trailer;
    if (in.skipWhitespace(); !atTrailer(in.rest())) {
        return trailer;
    }
    in.advance(in.rest().find(':') + 1);
    if (in.skipWhitespace(); in.at("ExportGraphSignature(")) {
        const PythonExpression signature = readPythonExpression(in);
        readSpecObjects(signature.keyword("input_specs"), true, trailer);
        readSpecObjects(signature.keyword("output_specs"), false, trailer);
        readSpecTables(signature, trailer);
    } else {
        readSpecLines(in, trailer);
    }
    if (in.skipWhitespace(); in.accept("Range constraints:") || in.accept("Symbol to range:")) {
        readRanges(readPythonExpression(in), trailer);
    }
    return trailer;
}

std::string_view printedKind(InputKind kind) {
    return std::ranges::find(printedKinds, kind, [](const auto& entry) { return entry.first; })->second;
}

} // namespace graphloupe::fx
