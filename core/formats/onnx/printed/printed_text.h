#pragma once

#include "core/formats/onnx/text/parsers.h"

#include <set>

namespace graphloupe::onnx_format {

/// A dump that is being read, and what is kept beside its messages.
struct PrintedText {
    PrintedText(Model& model, const Dump& dump, Progress& progress);

    /// Makes the message refer to the tensor, and gives its place in `tensors`.
    std::size_t hold(Tensor tensor, onnx::TensorProto& proto);
    /// Runs `parse`. After a fault it notes that, and moves to the end of the line.
    bool attempt(const std::function<void()>& parse);
    /// Skips white space, and notes a cut-off where nothing follows.
    bool isCutOff();
    /// Statements begin at the position, though no signature has ended.
    void noteLostSignature();
    void note(Severity severity, std::string message, std::size_t offset);

    Lexer in;
    ParseNotes notes;
    /// No message can say that a tensor's numbers are missing, and some turn up further down.
    std::vector<Tensor> tensors;
    /// Those printed without a dtype. Until it is found, one with numbers is int64 or float64.
    std::set<std::size_t> untyped;
    bool namesDomains = true;
};

/// One that the printer left out. Without `sizes`, so is its shape.
Tensor unprintedTensor(DType dtype, std::optional<Sizes> sizes);
/// Of `FLOAT` or `INT64`.
std::optional<DType> dtypeNamed(std::string_view name);

} // namespace graphloupe::onnx_format
