#pragma once

#include "core/dialects/onnx/kernels/own/operands.h"

/// Plain implementations of ONNX's specification, for where ONNX Runtime has no kernel or departs from it. They compute
/// in float64 or 64-bit integers, and round once. The node fits its schema, but its operands may have any shapes.
namespace graphloupe::own {

/// One for each output of the operator, whether the node has it or not.
using Results = std::vector<Tensor>;
using Compute = Results (*)(const Operands&);

/// Null where we have none.
Compute find(std::string_view op, std::int64_t opset);

// conversions.cpp
Tensor cast(const Operands& operands);
Tensor bitCast(const Operands& operands);
Tensor quantizeLinear(const Operands& operands);
Tensor dequantizeLinear(const Operands& operands);

// deform_conv.cpp
Tensor deformConv(const Operands& operands);

// elementwise.cpp
/// Of an element, and the operator's attributes: alpha and beta, or what it has in their place.
using RealFunction = double (*)(double x, double alpha, double beta);
/// By the name of an operator, or of a recurrent operator's activation. Null for any other.
RealFunction realFunction(std::string_view name);
Tensor realElementwise(const Operands& operands);
Tensor relu(const Operands& operands);
Tensor sign(const Operands& operands);
Tensor maxOrMin(const Operands& operands);
Tensor mean(const Operands& operands);
Tensor clip(const Operands& operands);
Tensor mod(const Operands& operands);
Tensor prelu(const Operands& operands);
Tensor pow(const Operands& operands);

// fourier.cpp
Tensor dft(const Operands& operands);
Tensor stft(const Operands& operands);

// grid_sample.cpp
Tensor gridSample(const Operands& operands);

// layout.cpp
Tensor pad(const Operands& operands);
Tensor slice(const Operands& operands);
Tensor moveBlocks(const Operands& operands);
Tensor oneHot(const Operands& operands);
Tensor nonZero(const Operands& operands);

// recurrent.cpp
Results recurrent(const Operands& operands);

// reductions.cpp
Tensor reduce(const Operands& operands);
Tensor globalPool(const Operands& operands);
Tensor argExtreme(const Operands& operands);
Results topK(const Operands& operands);
Tensor hardmax(const Operands& operands);
Tensor logSoftmax(const Operands& operands);
Tensor cumulative(const Operands& operands);
Tensor meanVarianceNormalization(const Operands& operands);
Tensor instanceNormalization(const Operands& operands);
Tensor lrn(const Operands& operands);
Tensor gemm(const Operands& operands);

// resize.cpp
Tensor resize(const Operands& operands);

// scatter.cpp
Tensor scatterElements(const Operands& operands);
Tensor scatterNd(const Operands& operands);
Tensor tensorScatter(const Operands& operands);

// windows.cpp
/// How a convolution or a pool moves along one spatial axis.
struct Window {
    std::int64_t kernel = 1;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    /// The padding, whether it is given or automatic.
    std::int64_t before = 0;
    std::int64_t after = 0;
    /// How many places it takes.
    std::int64_t count = 0;

    std::int64_t extent() const { return (kernel - 1) * dilation + 1; }
};
std::vector<Window> windowsOf(const Operands& operands);
Results pool(const Operands& operands);
Tensor conv(const Operands& operands);
Tensor convTranspose(const Operands& operands);

} // namespace graphloupe::own
