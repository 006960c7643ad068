#include "core/dialects/onnx/node_inference.h"

#include "core/base/error.h"
#include "core/dialects/onnx/runtime_shapes.h"
#include "core/dialects/onnx/type_merging.h"

#include <onnx/defs/schema.h>

namespace graphloupe::inference {
namespace {

/// Operators without a rule in libonnx, mostly from early opsets, whose result is like their input.
bool keepsType(std::string_view op) {
    static const std::unordered_set<std::string_view> operators{"Abs",
                                                                "BatchNormalization",
                                                                "Ceil",
                                                                "Clip",
                                                                "Dropout",
                                                                "Elu",
                                                                "Exp",
                                                                "Floor",
                                                                "GroupNormalization",
                                                                "InstanceNormalization",
                                                                "LeakyRelu",
                                                                "Log",
                                                                "MeanVarianceNormalization",
                                                                "Neg",
                                                                "PRelu",
                                                                "Reciprocal",
                                                                "Relu",
                                                                "Selu",
                                                                "Sigmoid",
                                                                "Sqrt",
                                                                "Tanh"};
    return operators.contains(op);
}

bool hasGaps(const Type& type) {
    return type.isTensor() && (!type.shape || std::ranges::count(*type.shape, Dim()) > 0);
}

/// libonnx counts windows that a pool with ceil_mode leaves out, and gives a ConvTranspose with SAME padding other
/// sizes than the specification's.
void forgetMiscountedWindows(const NodeView& view, Type& type) {
    const bool isMiscounted = view.node.op == "ConvTranspose"
                                  ? view.text("auto_pad").starts_with("SAME") && !view.node.attribute("output_shape")
                                  : view.node.op.ends_with("Pool") && view.integer("ceil_mode", 0) != 0;
    for (std::size_t axis = 2; isMiscounted && type.shape && axis < type.shape->size(); ++axis) {
        (*type.shape)[axis] = {};
    }
}

void refine(const NodeView& view, std::size_t slot, Facts& facts) {
    forgetMiscountedWindows(view, facts.type);
    if (const auto shape = hasGaps(facts.type) ? symbolicShape(view, slot) : std::nullopt) {
        Type symbolic = Type::tensor(facts.type.dtype, Shape());
        for (const Symbolic& size : *shape) {
            symbolic.shape->push_back(view.symbols.toDim(size));
        }
        complete(facts.type, symbolic);
    }
    const std::optional<Sizes> sizes = facts.type.fixedSizes();
    if (sizes && elementCount(*sizes) <= mostElements) {
        std::optional<Contents> contents = foldContents(view, slot, *sizes, facts.type.dtype);
        if (contents && std::ssize(*contents) == elementCount(*sizes)) {
            facts.contents = std::move(contents);
        }
    }
}

/// libonnx insists on scalars, but runtimes take any single element, and ONNX's own functions rely on that.
std::vector<Type> inferRange(const NodeView& view, const onnx::OpSchema& schema, const NestedInference& nested) {
    NodeView relaxed = view;
    std::deque<Facts> scalars;
    for (const Facts*& input : relaxed.inputs) {
        if (input && input->type.fixedSizes() == Sizes{1}) {
            input = &scalars.emplace_back(Facts{Type::tensor(input->type.dtype, Shape()), input->contents});
        }
    }
    return inferWithLibrary(relaxed, schema, nested);
}

/// libonnx only compares the element counts where it has to work out a size of -1.
void requireSameCount(const NodeView& view, const Type& result) {
    const std::optional<Sizes> from = view.has(0) ? view.inputs[0]->type.fixedSizes() : std::nullopt;
    const std::optional<Sizes> to = result.fixedSizes();
    if (from && to && elementCount(*from) != elementCount(*to)) {
        fail("the {} elements of {} do not fill the shape {}", elementCount(*from), sizesText(*from), sizesText(*to));
    }
}

} // namespace

std::vector<Facts> inferOperator(const NodeView& view, const onnx::OpSchema* schema, const NestedInference& nested) {
    const Node& node = view.node;
    std::vector<Facts> results(node.outputs.size());
    if (schema && node.op == "Constant" && node.attributes.size() == 1 && results.size() == 1) {
        results[0] = factsOfConstant(node.attributes[0].value);
        return results;
    }
    const bool hasRule = schema && schema->has_type_and_shape_inference_function();
    std::vector<Type> types = hasRule ? (node.op == "Range" ? inferRange : inferWithLibrary)(view, *schema, nested)
                                      : runtimeOperatorTypes(view);
    for (std::size_t slot = 0; slot < std::min(results.size(), types.size()); ++slot) {
        results[slot].type = std::move(types[slot]);
    }
    if (types.empty() && !results.empty() && view.has(0) && node.domain.empty()) {
        const Type& input = view.inputs[0]->type;
        const bool keepsDType = schema && !schema->inputs().empty() &&
                                schema->inputs()[0].GetTypeStr() == schema->outputs()[0].GetTypeStr();
        results[0].type = keepsType(node.op) ? input : keepsDType ? Type::tensor(input.dtype) : Type();
    }
    try {
        for (std::size_t slot = 0; schema && schema->domain().empty() && slot < results.size(); ++slot) {
            refine(view, slot, results[slot]);
        }
    } catch (const std::exception&) {
        // An operand of the wrong length or kind. What is wrong is for libonnx to say.
        return results;
    }
    if (hasRule && node.op == "Reshape" && !results.empty()) {
        requireSameCount(view, results[0].type);
    }
    return results;
}

} // namespace graphloupe::inference
