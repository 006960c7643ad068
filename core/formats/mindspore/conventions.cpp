#include "core/formats/mindspore/conventions.h"

#include "core/base/limits.h"
#include "core/formats/limit_checks.h"
#include "core/formats/paste/scanner.h"

#include <algorithm>
#include <set>

namespace graphloupe::mindspore {
namespace {

struct DTypeNames {
    DType dtype;
    std::string_view name;
    std::string_view shortName;
    std::int64_t id;
};

constexpr std::array<DTypeNames, 15> dtypeNames{{
    {DType::Float32, "Float32", "F32", 43},
    {DType::Int64, "Int64", "I64", 35},
    {DType::Bool, "Bool", "Bool", 30},
    {DType::Int32, "Int32", "I32", 34},
    {DType::Float16, "Float16", "F16", 42},
    {DType::Float64, "Float64", "F64", 44},
    {DType::BFloat16, "BFloat16", "BF16", 45},
    {DType::Int8, "Int8", "I8", 32},
    {DType::Int16, "Int16", "I16", 33},
    {DType::UInt8, "UInt8", "U8", 37},
    {DType::UInt16, "UInt16", "U16", 38},
    {DType::UInt32, "UInt32", "U32", 39},
    {DType::UInt64, "UInt64", "U64", 40},
    {DType::Complex64, "Complex64", "C64", 48},
    {DType::Complex128, "Complex128", "C128", 49},
}};

/// For each graph, the graphs whose values it needs.
std::vector<std::set<GraphId>> enclosingGraphs(const Model& model) {
    std::vector<std::vector<GraphId>> users(model.graphLimit());
    std::vector<std::pair<GraphId, GraphId>> pending;
    for (const GraphId graph : model.graphs()) {
        const auto noteValue = [&](ValueId id) {
            if (!id || model[id].role == Value::Role::Undefined) {
                return;
            }
            const Value& value = model[id];
            if (value.graph != graph) {
                pending.emplace_back(graph, value.graph);
            } else if (value.constant && value.constant->is(Datum::Kind::Graph)) {
                users[value.constant->graph().index].push_back(graph);
            }
        };
        for (const NodeId node : model[graph].nodes) {
            std::ranges::for_each(model[node].inputs, noteValue);
            if (model[node].callee) {
                users[model[node].callee.index].push_back(graph);
            }
        }
        std::ranges::for_each(model[graph].outputs, noteValue);
    }
    std::vector<std::set<GraphId>> enclosing(model.graphLimit());
    std::size_t links = 0;
    while (!pending.empty()) {
        const auto [graph, outer] = pending.back();
        pending.pop_back();
        if (graph != outer && enclosing[graph.index].insert(outer).second) {
            // Twice what the deepest nesting that is allowed can have.
            if (++links > limits::graphNesting * limits::graphNesting) {
                fail("its graphs are nested more than {} deep, or read the values of too many others",
                     limits::graphNesting);
            }
            for (const GraphId user : users[graph.index]) {
                pending.emplace_back(user, outer);
            }
        }
    }
    return enclosing;
}

} // namespace

std::string_view metadataValue(const Metadata& metadata, std::string_view key) {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    return found == metadata.end() ? std::string_view() : found->second;
}

void setFullName(Node& node, std::string_view fullName) {
    const std::size_t slash = fullName.rfind('/');
    node.scope = slash == std::string_view::npos ? "" : fullName.substr(0, slash);
    if (const std::string_view kernel = fullName.substr(slash + 1); !kernel.empty()) {
        node.metadata.emplace_back(kernelNameKey, kernel);
    }
}

std::string fullName(const Node& node) {
    const std::string_view kernel = metadataValue(node.metadata, kernelNameKey);
    return node.scope.empty() ? std::string(kernel) : fmt::format("{}/{}", node.scope, kernel);
}

std::string_view primitiveName(std::string_view op) {
    for (const std::string_view prefix : {"PrimFunc_", "S-Prim-", "S_Prim_"}) {
        if (op.starts_with(prefix)) {
            return op.substr(prefix.size());
        }
    }
    return op;
}

std::string parameterName(const Model& model, ValueId id) {
    const Value& value = model[id];
    if (Scanner type(value.type.spelling, value.type.spelling.find("ref_key=")); !type.atEnd()) {
        type.accept("ref_key=");
        type.accept(':');
        return std::string(type.takeWhile([](char c) { return c != ',' && c != '>'; }));
    }
    if (value.residue.starts_with('=')) {
        return value.residue.substr(1);
    }
    if (Scanner name(value.name); name.accept("para")) {
        name.takeWhile(isDigit);
        if (name.accept('_')) {
            return std::string(name.rest());
        }
    }
    return value.name.substr(value.name.find(':') + 1);
}

bool isReference(const Type& type) {
    return type.spelling.starts_with("Ref[") || type.spelling.starts_with("<Ref[");
}

bool isMonad(const Datum& datum) {
    return datum.is(Datum::Kind::Symbol) && (datum.text() == "U" || datum.text() == "IO");
}

std::string_view missingGraphName(const Datum& datum) {
    const bool isGraph = datum.is(Datum::Kind::Symbol) && datum.text().starts_with('@');
    return isGraph ? std::string_view(datum.text()).substr(1) : std::string_view();
}

DType dtypeOfName(std::string_view name) {
    const auto found = std::ranges::find_if(
        dtypeNames, [&](const DTypeNames& names) { return names.name == name || names.shortName == name; });
    return found == dtypeNames.end() ? DType::Unknown : found->dtype;
}

std::string_view nameOfDType(DType dtype) {
    const auto* found = std::ranges::find(dtypeNames, dtype, &DTypeNames::dtype);
    return found == dtypeNames.end() ? "" : found->name;
}

DType dtypeOfTypeId(std::int64_t id) {
    const auto* found = std::ranges::find(dtypeNames, id, &DTypeNames::id);
    return found == dtypeNames.end() ? DType::Unknown : found->dtype;
}

void nestGraphs(Model& model, const std::vector<GraphId>& parents) {
    // For each graph one that lies around it. Searches move these outwards, which keeps later searches short.
    std::vector<GraphId> around(model.graphLimit());
    for (const GraphId graph : model.graphs()) {
        around[graph.index] = model[graph].parent;
    }
    const auto outermost = [&](GraphId graph) {
        while (const GraphId outer = around[graph.index]) {
            if (around[outer.index]) {
                around[graph.index] = around[outer.index];
            }
            graph = around[graph.index];
        }
        return graph;
    };
    for (const GraphId graph : model.graphs()) {
        const GraphId parent = parents[graph.index];
        if (parent && !model[graph].parent && outermost(parent) != graph) {
            model.edit(graph).parent = around[graph.index] = parent;
        }
    }
    requireWithinLimits(model);
}

void deriveNesting(Model& model) {
    const std::vector<std::set<GraphId>> enclosing = enclosingGraphs(model);
    std::vector<GraphId> parents(model.graphLimit());
    for (const GraphId graph : model.graphs()) {
        GraphId innermost;
        for (const GraphId outer : enclosing[graph.index]) {
            if (!innermost || enclosing[outer.index].contains(innermost)) {
                innermost = outer;
            }
        }
        parents[graph.index] = graph == model.entry ? GraphId() : innermost;
    }
    nestGraphs(model, parents);
}

} // namespace graphloupe::mindspore
