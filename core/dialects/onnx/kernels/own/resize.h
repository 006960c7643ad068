#pragma once

#include "core/dialects/onnx/kernels/own/operands.h"

#include <optional>

namespace graphloupe::own {

/// Of a neighbour at that distance, in cubic interpolation with the coefficient `a`.
double cubicWeight(double distance, double a);

/// What Resize does to one axis.
struct ResizedAxis {
    std::int64_t length = 0;
    std::int64_t resized = 0;
    /// The scale, as a fraction, so that a coordinate that is a whole number comes out as one.
    double numerator = 1;
    double denominator = 1;
    /// The region of interest.
    double start = 0;
    double end = 1;

    double scale() const { return numerator / denominator; }
    bool isUntouched() const { return numerator == denominator && start == 0 && end == 1; }
    /// Where an element of the result lies in the input. Nothing where it gets the extrapolation value.
    std::optional<double> source(std::int64_t index, std::string_view transformation) const;
};

/// One for each axis of the input.
std::vector<ResizedAxis> resizedAxes(const Operands& operands);

} // namespace graphloupe::own
