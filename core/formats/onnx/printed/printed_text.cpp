#include "core/formats/onnx/printed/printed_text.h"

#include "core/formats/onnx/residue.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {

PrintedText::PrintedText(Model& model, const Dump& dump, Progress& progress)
    : in(*model.sourceText, dump.begin, dump.end), notes(*model.sourceText, model.diagnostics, progress) {}

std::size_t PrintedText::hold(Tensor tensor, onnx::TensorProto& proto) {
    if (auto* missing = std::get_if<MissingData>(&tensor.storage)) {
        missing->reason =
            fmt::format("line {} of the text leaves it out", notes.lines.span(in.position(), in.position()).line);
    }
    holdBackIn(tensors)(Tensor(), proto);
    tensors.back() = std::move(tensor);
    return tensors.size() - 1;
}

bool PrintedText::attempt(const std::function<void()>& parse) {
    const std::size_t start = in.position();
    try {
        parse();
        return true;
    } catch (const SyntaxError& error) {
        in.seek(std::max({in.position(), error.offset, start + 1}));
        in.takeLine();
        if (in.atEnd() && !in.text().ends_with('}')) {
            notes.noteCutOff(in);
        } else {
            notes.diagnostics.push_back(notes.lines.unreadStatement(error));
        }
        return false;
    }
}

bool PrintedText::isCutOff() {
    in.skipWhitespace();
    if (in.atEnd()) {
        notes.noteCutOff(in);
    }
    return in.atEnd();
}

void PrintedText::noteLostSignature() {
    const Diagnostic gap =
        notes.lines.diagnostic(Severity::Error, "the text lacks a part of the graph before this",
                               in.position() - (in.position() > 0 ? 1 : 0), Diagnostic::Kind::Unread);
    if (notes.diagnostics.empty() || notes.diagnostics.back() != gap) {
        notes.diagnostics.push_back(gap);
    }
}

void PrintedText::note(Severity severity, std::string message, std::size_t offset) {
    notes.diagnostics.push_back(notes.lines.diagnostic(severity, std::move(message), offset));
}

Tensor unprintedTensor(DType dtype, std::optional<Sizes> sizes) {
    Tensor tensor{dtype, sizes.value_or(Sizes()), MissingData{.sizesKnown = sizes.has_value()}};
    // As external data that is nowhere, it can be saved and is still missing afterwards. That takes a dtype and a
    // shape.
    if (sizes && dtype != DType::Unknown) {
        onnx::TensorProto reference;
        reference.set_data_location(onnx::TensorProto::EXTERNAL);
        auto& location = *reference.add_external_data();
        location.set_key("location");
        location.set_value("left-out-of-the-printed-text");
        tensor.residue = makeResidue(Tag::ExternalTensor, reference);
    }
    return tensor;
}

std::optional<DType> dtypeNamed(std::string_view name) {
    onnx::TensorProto::DataType code{};
    return onnx::TensorProto::DataType_Parse(std::string(name), &code) ? std::optional(static_cast<DType>(code))
                                                                       : std::nullopt;
}

} // namespace graphloupe::onnx_format
