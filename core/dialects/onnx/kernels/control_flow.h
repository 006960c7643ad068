#pragma once

#include "core/run/kernel.h"

/// ONNX's operators that run graphs. The interpreter runs those, so that they can be stepped through.
namespace graphloupe {

std::shared_ptr<Kernel> ifKernel(const Node& node);
std::shared_ptr<Kernel> loopKernel(const Model& model, const Node& node);
std::shared_ptr<Kernel> scanKernel(const Model& model, const Node& node, std::int64_t opset);
std::shared_ptr<Kernel> sequenceMapKernel(const Model& model, const Node& node);
std::shared_ptr<Kernel> callKernel(const Model& model, const Node& node);

/// The name of kernels that only move values about.
inline constexpr const char* interpreterName = "the interpreter";

/// The graph in that attribute, with the declared types of its outputs.
struct Body {
    Body(const Model& model, const Node& node, std::string_view attribute = "body");

    GraphId graph;
    std::size_t inputCount;
    std::vector<Type> outputTypes;

    /// The per-iteration values of one of its outputs along a new axis. With none, the declared type gives the shape.
    RunValue gather(std::span<const Tensor> parts, std::size_t output, std::int64_t axis = 0) const;
};

} // namespace graphloupe
