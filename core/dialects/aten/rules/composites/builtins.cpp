#include "core/dialects/aten/rules/composites/builtins.h"

#include "core/dialects/aten/rules/composites/encoded_tensors.h"
#include "core/dialects/aten/rules/rule_support.h"

#include <algorithm>
#include <map>

namespace graphloupe::aten::composites {
namespace {

/// `onnx.TopK(x, k, axis=0, results=2)`: the named arguments are attributes, but for the number of results.
Operand onnxNode(Builder& builder, std::string_view op, const Arguments& arguments) {
    Settings settings;
    std::int64_t count = 1;
    for (const auto& [name, value] : arguments.named) {
        if (name == "results") {
            count = value.asInt();
        } else {
            settings.emplace_back(name, value.constant());
        }
    }
    const Operands results = builder.ops(op, arguments.positional, settings, count);
    return count == 1 ? results[0] : Operand::tuple(results);
}

/// Strings, None and constant lists are compared at export time.
Operand equals(Builder& builder, const Operands& operands) {
    const auto isOpaque = [](const Operand& operand) {
        return operand.isNone() || operand.hasItems() || isConstantOf(operand, Datum::Kind::String);
    };
    const Operand& a = operands.at(0);
    const Operand& b = operands.at(1);
    if (a.hasItems() && b.hasItems()) {
        return listsAreEqual(builder, a, b);
    }
    return isOpaque(a) || isOpaque(b) ? boolean(a == b) : equal(builder, a, b);
}

Operand differs(Builder& builder, const Operands& operands) {
    const Operand same = equals(builder, operands);
    if (same.isConstant() && same.isNumber()) {
        return boolean(!same.asBool());
    }
    const Operand result = builder.op("Not", {same});
    return same.isNumber() ? result.markedAsNumber() : result;
}

Operand isAmongConstants(Builder& builder, const Operands& operands) {
    return boolean(std::ranges::any_of(
        operands.at(1).items(), [&](const Operand& item) { return equals(builder, {operands[0], item}).asBool(); }));
}

Operand zip(Builder&, const Operands& lists) {
    std::vector<Operands> rows(lists.at(0).items().size());
    for (const Operand& list : lists) {
        const Operands items = list.items();
        if (items.size() != rows.size()) {
            fail("expected a list of {} items, but found {}", rows.size(), items.size());
        }
        for (std::size_t index = 0; index < rows.size(); ++index) {
            rows[index].push_back(items[index]);
        }
    }
    Operands tuples;
    std::ranges::transform(rows, std::back_inserter(tuples), Operand::tuple);
    return Operand::list(std::move(tuples));
}

Operand constantRange(Builder&, const Operands& bounds) {
    constexpr std::int64_t longest = 4096;
    const std::int64_t first = bounds.size() > 1 ? bounds[0].asInt() : 0;
    const std::int64_t end = bounds.back().asInt();
    if (end > first + longest) {
        fail("its rule would be unrolled more than {} times", longest);
    }
    return integers(intRange(first, end));
}

Operand sizesOf(Builder& builder, const Operands& operands) {
    const Operand& tensor = operands.at(0);
    tensor.knownRank();
    return builder.shape(tensor.encoding().empty() ? tensor : tensor.parts().at(0));
}

/// For a result whose sizes ONNX's inference does not find. Those that are constant are noted; no node is made.
Operand withShape(Builder&, const Operands& operands) {
    Sizes sizes;
    for (const Operand& size : operands.at(1).items()) {
        sizes.push_back(size.isConstant() && !size.isNone() ? size.asInt() : -1);
    }
    const Operand& tensor = operands[0];
    return tensor.isRuntime() ? Operand::runtime(tensor.value(), Type::tensorOfSizes(tensor.dtype(), sizes)) : tensor;
}

/// The state of a quantized layer's packed weights.
Operand packedState(Builder&, const Operands& operands) {
    if (!isConstantOf(operands.at(0), Datum::Kind::Object) || operands[0].constant().items().size() != 1) {
        fail("the packed weights must be constant: export the archive, not its dump");
    }
    return operands[0].constant().items()[0];
}

/// Refuses where the types of items would decide, since an operand does not tell what an empty list would hold.
Operand isInstance(Builder&, const Operands& operands) {
    using Kind = Type::Kind;
    const Operand& value = operands.at(0);
    Kind kind = value.type().kind;
    if (value.isNumber()) {
        kind = isFloat(value.dtype()) ? Kind::Float : value.dtype() == DType::Bool ? Kind::Bool : Kind::Int;
    }
    return boolean(std::ranges::any_of(operands.at(1).constant().items(), [&](const Datum& candidate) {
        const Type& type = candidate.asType();
        if (type.kind == Kind::Other && (type.spelling == "list" || type.spelling == "tuple")) {
            return kind == (type.spelling == "list" ? Kind::List : Kind::Tuple);
        }
        const bool isContainer = type.kind == Kind::List || type.kind == Kind::Tuple || type.kind == Kind::Dict;
        const bool isOpen = !type.isKnown() || type.kind == Kind::Other || type.kind == Kind::Optional;
        if (isOpen || kind == Kind::Unknown || (isContainer && (value.hasItems() || type.kind == kind))) {
            fail("a test for the type {} has no rule", typeText(type));
        }
        return type.kind == kind;
    }));
}

using Builtin = Operand (*)(Builder&, const Operands&);

const std::map<std::string_view, Builtin>& builtins() {
    using In = const Operands&;
    static const std::map<std::string_view, Builtin> table{
        // `==`, `!=` and `in`.
        {"equals", equals},
        {"differs", differs},
        {"is_among", isAmongConstants},

        {"zip", zip},
        {"range", constantRange},
        {"constant_list", [](Builder&, In in) { return integers(in.at(0).asInts()); }},
        {"is_instance", isInstance},
        {"is_number", [](Builder&, In in) { return boolean(in.at(0).isNumber()); }},
        {"is_list", [](Builder&, In in) { return boolean(in.at(0).hasItems()); }},

        // Unlike `dim` and `size`, these refuse a tensor of unknown rank.
        {"rank", [](Builder&, In in) { return integer(in.at(0).knownRank()); }},
        {"shape", sizesOf},
        {"with_shape", withShape},

        {"dtype", [](Builder&, In in) { return integer(codeOf(in.at(0).dtype())); }},
        {"promoted", [](Builder&, In in) { return integer(codeOf(promotedDType(in))); }},
        {"cast", [](Builder& b, In in) { return cast(b, in.at(0), dtypeOf(in.at(1), DType::Unknown)); }},
        {"like", [](Builder& b, In in) { return b.like(in.at(0), in.at(1)); }},

        // See `range`, `positionsOf` and `putAt` in rule_support.h.
        {"iota", [](Builder& b, In in) { return range(b, in.at(0)); }},
        {"positions", [](Builder& b, In in) { return positionsOf(b, in.at(0)); }},
        {"put_at",
         [](Builder& b, In in) {
             return putAt(b, in.at(0), in.at(1), in.at(2), in.size() > 3 ? in[3].constant().text().c_str() : "none");
         }},

        {"make_complex", [](Builder&, In in) { return complexTensor(in.at(0), in.at(1)); }},
        {"make_quantized", [](Builder&, In in) { return quantizedTensor(in.at(0), in.at(1), in.at(2)); }},
        {"is_complex_tensor", [](Builder&, In in) { return boolean(isComplexTensor(in.at(0))); }},
        {"parts", [](Builder& b, In in) { return Operand::tuple(partsOf(b, in.at(0))); }},
        {"packed_state", packedState},
        // A result that refuses only if something uses it.
        {"unavailable", [](Builder&, In in) { return Operand::encoded(in.at(0).constant().text(), {}, {}); }},
    };
    return table;
}

} // namespace

std::optional<Operand> callBuiltin(Builder& builder, std::string_view name, const Arguments& arguments) {
    if (constexpr std::string_view prefix = "onnx."; name.starts_with(prefix)) {
        return onnxNode(builder, name.substr(prefix.size()), arguments);
    }
    const auto found = builtins().find(name);
    return found == builtins().end() ? std::nullopt : std::optional(found->second(builder, arguments.positional));
}

} // namespace graphloupe::aten::composites
