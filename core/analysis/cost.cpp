#include "core/analysis/cost.h"

#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace graphloupe {
namespace {

const Datum* storedDatum(const Model& model, ValueId value) {
    return model[value].constant ? &*model[value].constant : constantOf(model, value);
}

bool isWeight(const Datum* datum) {
    if (datum == nullptr || !datum->isTensor() || datum->tensor().sizes.empty()) {
        return false;
    }
    const DType dtype = datum->tensor().dtype;
    return isFloat(dtype) || isComplex(dtype) || (isInteger(dtype) && bitsPerElement(dtype) <= 8);
}

/// Products of a node's dimensions. Whatever is unknown makes them NaN.
class Dimensions {
public:
    Dimensions(const Model& model, const InferredShapes& shapes, const Node& node)
        : model_(model), shapes_(shapes), node_(node) {}

    /// Over the axes from `first` up to `last`; negative ones count from the end, and a `last` of 0 is the end.
    double input(std::size_t slot, int first = 0, int last = 0) { return product(node_.inputs, slot, first, last); }
    double output() { return product(node_.outputs, 0, 0, 0); }
    bool isSet(std::string_view flag) const {
        const Datum* value = node_.attribute(flag);
        return value != nullptr && value->isNumber() && value->asFloat() != 0;
    }
    bool isTrue(std::size_t slot) const {
        const Datum* value =
            slot < node_.inputs.size() && node_.inputs[slot] ? constantOf(model_, node_.inputs[slot]) : nullptr;
        return value != nullptr && value->isNumber() && value->asFloat() != 0;
    }
    double einsum();

    bool symbolic = false;

private:
    static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

    double product(const std::vector<ValueId>& values, std::size_t slot, int first, int last) {
        if (slot >= values.size() || !values[slot]) {
            return unknown;
        }
        const Type& inferred = shapes_.typeOf(values[slot]);
        const std::optional<Shape>& shape = inferred.shape ? inferred.shape : model_[values[slot]].type.shape;
        const int rank = shape ? static_cast<int>(shape->size()) : -1;
        first += first < 0 ? rank : 0;
        last += last <= 0 ? rank : 0;
        if (!shape || first < 0 || last > rank) {
            return unknown;
        }
        double result = 1;
        for (int axis = first; axis < last; ++axis) {
            result *= sizeOf((*shape)[axis]);
        }
        return result;
    }

    double sizeOf(const Dim& dim) {
        if (dim.isFixed() || dim.symbol.empty()) {
            return dim.isFixed() ? static_cast<double>(dim.size) : unknown;
        }
        symbolic = true;
        double factors = 1;
        for (const auto factor : std::views::split(dim.symbol, '*')) {
            factors *= static_cast<double>(parseInt({factor.begin(), factor.end()}).value_or(1));
        }
        return factors;
    }

    const Model& model_;
    const InferredShapes& shapes_;
    const Node& node_;
};

/// One multiply-add for each combination of its indices.
double Dimensions::einsum() {
    const Datum* equation = node_.attribute("equation");
    if (equation == nullptr || !equation->is(Datum::Kind::String) || equation->text().find('.') != std::string::npos) {
        return unknown;
    }
    std::string seen;
    double result = 1;
    std::size_t slot = 0;
    int axis = 0;
    for (const char c : std::string_view(equation->text()).substr(0, equation->text().find('-'))) {
        if (c == ',') {
            ++slot;
            axis = 0;
        } else if (c != ' ') {
            result *= seen.find(c) == std::string::npos ? input(slot, axis, axis + 1) : 1;
            seen += c;
            ++axis;
        }
    }
    return slot == 0 ? 0 : result;
}

double multiplyAdds(ProductForm form, Dimensions& sizes) {
    using enum ProductForm;
    constexpr std::size_t transposedSlot = 6;
    switch (form == GeneralConvolution && sizes.isTrue(transposedSlot) ? TransposedConvolution : form) {
    case TransposedConvolution: return sizes.input(0) * sizes.input(1, 1);
    case Convolution:
    case GeneralConvolution: return sizes.output() * sizes.input(1, 1);
    case QuantizedConvolution: return sizes.output() * sizes.input(3, 1);
    case Matrix:
    case Linear: {
        const bool transposed = sizes.isSet("transA") || sizes.isSet("transpose_a");
        return sizes.output() * (transposed ? sizes.input(0, -2, -1) : sizes.input(0, -1));
    }
    case BiasedMatrix: return sizes.output() * sizes.input(1, -1);
    case Attention: return (sizes.input(0) + sizes.output()) * sizes.input(1, -2, -1);
    case Recurrence: return sizes.input(0, 0, 2) * (sizes.input(1) + sizes.input(2));
    case Einsum: return sizes.einsum();
    case None: break;
    }
    return 0;
}

class CostSum {
public:
    CostSum(const Model& model, const InferredShapes& shapes) : model_(model), shapes_(shapes) {}

    void add(NodeId id) {
        const Node& node = model_[id];
        for (const ValueId input : node.inputs) {
            if (const ValueId weight = weightBehind(model_, input); weight && counted_.insert(weight).second) {
                addWeight(storedDatum(model_, weight)->tensor());
            }
        }
        if (const ProductForm form = traitsOf(model_, node).product; form != ProductForm::None) {
            Dimensions sizes(model_, shapes_, node);
            const double count = multiplyAdds(form, sizes);
            cost.uncounted += std::isnan(count) ? 1 : 0;
            cost.multiplyAdds += std::isnan(count) ? 0 : count;
            cost.symbolic |= sizes.symbolic;
        }
    }

    Cost cost;

private:
    void addWeight(const Tensor& tensor) {
        // A broken file may declare any sizes, and must still be summed up.
        std::uint64_t elements = 1;
        for (const std::int64_t size : tensor.sizes) {
            elements *= static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0));
        }
        cost.parameters += elements;
        cost.bytes += (elements * bitsPerElement(tensor.dtype) + 7) / 8;
    }

    const Model& model_;
    const InferredShapes& shapes_;
    std::unordered_set<ValueId> counted_;
};

std::vector<NodeId> withNested(const Model& model, std::span<const NodeId> nodes) {
    std::vector<NodeId> all(nodes.begin(), nodes.end());
    for (std::size_t i = 0; i < all.size(); ++i) {
        for (const GraphId graph : subgraphs(model, all[i])) {
            all.insert(all.end(), model[graph].nodes.begin(), model[graph].nodes.end());
        }
    }
    return all;
}

} // namespace

ValueId weightBehind(const Model& model, ValueId value) {
    for (int step = 0; value && step < 8; ++step) {
        const NodeId producer = model[value].producer;
        if (!producer || model[producer].inputs.empty()) {
            return isWeight(storedDatum(model, value)) ? value : ValueId{};
        }
        const OperatorRole role = traitsOf(model, model[producer]).role;
        value = role == OperatorRole::Identity || role == OperatorRole::LoadWeight ? model[producer].inputs.front()
                                                                                   : ValueId{};
    }
    return {};
}

Cost costOf(const Model& model, const InferredShapes& shapes, std::span<const NodeId> nodes) {
    CostSum sum(model, shapes);
    for (const NodeId node : withNested(model, nodes)) {
        sum.add(node);
    }
    return sum.cost;
}

bool mayHaveCost(const Model& model, NodeId id) {
    const Node& node = model[id];
    return traitsOf(model, node).product != ProductForm::None || !subgraphs(model, id).empty() ||
           std::ranges::any_of(node.inputs, [&](ValueId input) { return bool(weightBehind(model, input)); });
}

std::vector<Cost> costByNode(const Model& model, const InferredShapes& shapes, std::span<const NodeId> nodes) {
    CostSum sum(model, shapes);
    std::vector<Cost> costs;
    for (const NodeId node : nodes) {
        sum.add(node);
        costs.push_back(std::exchange(sum.cost, {}));
    }
    return costs;
}

std::vector<OperatorCost> costByOperator(const Model& model, const InferredShapes& shapes,
                                         std::span<const NodeId> nodes) {
    std::map<std::string_view, std::pair<std::size_t, CostSum>> sums;
    for (const NodeId node : withNested(model, nodes)) {
        auto& [count, sum] = sums.try_emplace(model[node].op, 0, CostSum(model, shapes)).first->second;
        ++count;
        sum.add(node);
    }
    std::vector<OperatorCost> costs;
    for (const auto& [op, entry] : sums) {
        costs.push_back({std::string(op), entry.first, entry.second.cost});
    }
    std::ranges::stable_sort(costs, std::greater{}, &OperatorCost::count);
    return costs;
}

std::string roundedCountText(double count) {
    for (const std::string_view unit : {"", " k", " M", " G", " T"}) {
        if (count < 999.5) {
            return fmt::format("{:.3g}{}", count, unit);
        }
        count /= 1000;
    }
    return fmt::format("{:.3g} P", count);
}

} // namespace graphloupe
