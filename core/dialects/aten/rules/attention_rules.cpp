#include "core/dialects/aten/rules/rule_support.h"

#include <limits>

namespace graphloupe::aten {
namespace {

Operand minusInfinity(Builder& builder, const Operand& scores) {
    return builder.like(-std::numeric_limits<double>::infinity(), scores);
}

/// Without a scale, by the root of the size of the last axis.
Operand scoresOf(Builder& builder, const Operand& query, const Operand& key, const Operand& scale) {
    const Operand products = matrixProduct(builder, query, transpose(builder, key, integer(-2), integer(-1)));
    return scale.isNone()
               ? divide(builder, products, builder.op("Sqrt", {builder.like(builder.size(query, integer(-1)), query)}))
               : multiply(builder, products, scale);
}

Operand withoutFuture(Builder& builder, const Operand& scores) {
    const Operand queries = unsqueeze(builder, range(builder, builder.size(scores, integer(-2))), integer(1));
    const Operand keys = range(builder, builder.size(scores, integer(-1)));
    return where(builder, less(builder, queries, keys), minusInfinity(builder, scores), scores);
}

/// Repeats each head of a key or a value for all the query's heads in its group.
Operand withHeadsOf(Builder& builder, const Operand& tensor, const Operand& query) {
    if (query.size(-3) && query.size(-3) == tensor.size(-3)) {
        return tensor;
    }
    const Operand heads = builder.size(query, integer(-3));
    const Operand group = floorDivide(builder, heads, builder.size(tensor, integer(-3)));
    return builder.op("Gather", {tensor, floorDivide(builder, range(builder, heads), group)}, {{"axis", -3}});
}

Operand maskedScores(Builder& builder, const Call& call, const Operand& key) {
    Operand scores = scoresOf(builder, call["query"], key, call["scale"]);
    scores = choose(builder, call["is_causal"], [&] { return withoutFuture(builder, scores); }, [&] { return scores; });
    const Operand mask = call["mask"];
    if (mask.isNone()) {
        return scores;
    }
    return mask.dtype() == DType::Bool ? where(builder, mask, scores, minusInfinity(builder, scores))
                                       : add(builder, scores, mask);
}

Operand rowMaxima(Builder& builder, const Operand& scores) {
    return reduce(builder, "ReduceMax", scores, integer(-1), boolean(true));
}

Operand attend(Builder& builder, const Call& call, const Operand& scores, const Operand& value) {
    Operand weights = builder.op("Softmax", {scores}, {{"axis", -1}});
    if (!call["mask"].isNone()) {
        // A query that may see nothing gives zeros, not NaN.
        const Operand isBlind = equal(builder, rowMaxima(builder, scores), minusInfinity(builder, scores));
        weights = where(builder, isBlind, builder.like(0, weights), weights);
    }
    if (!isExactly(call["dropout"], 0)) {
        weights = withDropout(builder, weights, call["dropout"]);
    }
    return matrixProduct(builder, weights, value);
}

Operand dotProductAttention(Builder& builder, const Call& call) {
    const auto grouped = [&](const Operand& tensor) {
        return choose(
            builder, call["gqa"], [&] { return withHeadsOf(builder, tensor, call["query"]); }, [&] { return tensor; });
    };
    return attend(builder, call, maskedScores(builder, call, grouped(call["key"])), grouped(call["value"]));
}

/// Its second result stays float32 for half-precision inputs.
Operand flashAttention(Builder& builder, const Call& given) {
    Call call = given;
    for (Operand& operand : call.operands) {
        operand = widened(builder, operand);
    }
    const Operand scores = maskedScores(builder, call, withHeadsOf(builder, call["key"], call["query"]));
    const Operand result = attend(builder, call, scores, withHeadsOf(builder, call["value"], call["query"]));
    return Operand::tuple({builder.like(result, given["query"]),
                           reduce(builder, "ReduceLogSumExp", scores, integer(-1), boolean(false))});
}

/// The fused attention of `nn.MultiheadAttention`, on batch × sequence × embedding. Gives the weights of each head too.
std::pair<Operand, Operand> multiHead(Builder& builder, const Call& call, const std::array<Operand, 3>& sources) {
    const std::int64_t width = call["width"].asInt();
    const std::int64_t heads = call["heads"].asInt();
    const Settings swapped{{"perm", Ints{0, 2, 1, 3}}};
    const Operands weights = builder.ops("Split", {call["qkv_weight"]}, {{"num_outputs", 3}}, 3);
    const Operands biases = builder.ops("Split", {call["qkv_bias"]}, {{"num_outputs", 3}}, 3);
    const auto projected = [&](std::size_t index) {
        const Operand all = linear(builder, sources[index], weights[index], biases[index]);
        return builder.op(
            "Transpose",
            {builder.op("Reshape", {all, integers({0, 0, heads, width / std::max<std::int64_t>(heads, 1)})})}, swapped);
    };
    Operand scores = scoresOf(builder, projected(0), projected(1), {});
    if (Operand mask = call["mask"]; !mask.isNone()) {
        const bool isOfKeys = isExactly(call["mask_type"], 1) && mask.rank() != 4;
        mask = cast(builder, isOfKeys ? unsqueeze(builder, mask, integers({1, 2})) : mask, DType::Bool);
        scores = where(builder, mask, minusInfinity(builder, scores), scores);
    }
    const Operand attention = builder.op("Softmax", {scores}, {{"axis", -1}});
    const Operand mixed = builder.op("Transpose", {builder.op("MatMul", {attention, projected(2)})}, swapped);
    return {
        linear(builder, builder.op("Reshape", {mixed, integers({0, 0, width})}), call["out_weight"], call["out_bias"]),
        attention};
}

Operand multiHeadAttention(Builder& builder, const Call& call) {
    const auto [result, weights] = multiHead(builder, call, {call["query"], call["key"], call["value"]});
    if (call["need_weights"].isConstant() && !call["need_weights"].asBool()) {
        return Operand::tuple({result, {}});
    }
    return Operand::tuple({result, call["average"].asBool()
                                       ? reduce(builder, "ReduceMean", weights, integer(1), boolean(false))
                                       : weights});
}

Operand encoderLayer(Builder& builder, const Call& call) {
    const bool normsFirst = call["norm_first"].asBool();
    const auto residual = [&](const Operand& x, const std::string& norm, const auto& layer) {
        const auto normed = [&](const Operand& y) {
            return layerNormalization(builder, y, 1, call[norm + "_weight"], call[norm + "_bias"], call["eps"]);
        };
        return normsFirst ? add(builder, x, layer(normed(x))) : normed(add(builder, x, layer(x)));
    };
    const Operand attended =
        residual(call["src"], "norm1", [&](const Operand& x) { return multiHead(builder, call, {x, x, x}).first; });
    return residual(attended, "norm2", [&](const Operand& x) {
        const Operand hidden = linear(builder, x, call["up_weight"], call["up_bias"]);
        return linear(builder, builder.op(call["gelu"].asBool() ? "Gelu" : "Relu", {hidden}), call["down_weight"],
                      call["down_bias"]);
    });
}

} // namespace

void addAttentionRules(RuleTable& rules) {
    rules.add("scaled_dot_product_attention",
              "query key value mask=None dropout=0 is_causal=false scale=None gqa=false",
              inFloat32(dotProductAttention));
    rules.add("_scaled_dot_product_flash_attention_for_cpu",
              "query key value dropout=0 is_causal=false mask=None scale=None", flashAttention);
    rules.add("_native_multi_head_attention",
              "query key value width heads qkv_weight qkv_bias out_weight out_bias mask=None need_weights=true "
              "~average=true ~mask_type=None",
              inFloat32(multiHeadAttention));
    rules.add("_transformer_encoder_layer_fwd",
              "src width heads qkv_weight qkv_bias out_weight out_bias gelu norm_first eps norm1_weight norm1_bias "
              "norm2_weight norm2_bias up_weight up_bias down_weight down_bias mask=None ~mask_type=None",
              inFloat32(encoderLayer));
    // A scripted nn.TransformerEncoder mentions these, but reaches them only with a padding mask and nested tensors on.
    rules.add("_nested_tensor_from_mask to_padded_tensor", "", [](Builder&, const Call&) -> Operand {
        fail("ONNX has no nested tensors; build the encoder with enable_nested_tensor=False");
    });
}

} // namespace graphloupe::aten
