#pragma once

#include "core/formats/onnx/proto.h"

#include <catch2/catch_test_macros.hpp>
#include <onnx/defs/parser.h>

namespace graphloupe::test {

inline Model onnxFromText(const char* text) {
    onnx::ModelProto proto;
    const auto status = onnx::OnnxParser::Parse(proto, text);
    INFO(status.ErrorMessage());
    REQUIRE(status.IsOK());
    return modelFromProto(std::move(proto));
}

/// Has a weight, a branch that reads outer values, and a function with an attribute.
inline Model editSample() {
    return onnxFromText(R"(
        <ir_version: 9, opset_import: ["" : 18, "local" : 1]>
        sample (float[2] x, bool c) => (float[2] y) <float[2] w = {1, 2}> {
            a = Add(x, w)
            b = LeakyRelu <alpha = 0.5> (a)
            f = local.Scale <by = 3.0> (b)
            y = If (c) <
                then_branch = yes () => (float[2] t) { t = Mul(f, w) },
                else_branch = no () => (float[2] e) { e = Sub(a, w) }>
        }
        <domain: "local", opset_import: ["" : 18]>
        Scale <by> (p) => (q) {
            k = Constant <value_float: float = @by> ()
            q = Mul(p, k)
        })");
}

inline std::string serialized(const Model& model) {
    return modelToProto(model).SerializeAsString();
}

} // namespace graphloupe::test
