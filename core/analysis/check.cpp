#include "core/analysis/check.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/protobuf_blobs.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe {
namespace {

using Problems = std::vector<Diagnostic>;

void checkDefinitions(const Model& model, Problems& problems) {
    std::unordered_set<ValueId> reported;
    for (const Diagnostic& problem : problems) {
        reported.insert(problem.value);
    }
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const Value& value = model[id];
        if (value.removed || value.uses.empty() || value.role != Value::Role::Undefined || reported.contains(id)) {
            continue;
        }
        const Use use = value.uses.front();
        const std::string user = use.node ? fmt::format("an input of '{}'", nodeLabel(model, use.node))
                                          : fmt::format("an output of graph '{}'", graphLabel(model, use.graph));
        problems.push_back({.message = printable(fmt::format("'{}' is {}, but nothing defines it", value.name, user)),
                            .node = use.node,
                            .value = id});
    }
}

/// Nodes that merely come after a cycle are not to blame, so this walks back from one until it meets itself.
void checkCycles(const Model& model, GraphId graph, Problems& problems) {
    const std::vector<NodeId> stuck = executionOrder(model, graph).cyclic;
    std::unordered_map<NodeId, std::size_t> walkOf;
    for (const NodeId node : stuck) {
        walkOf[node] = 0;
    }
    for (std::size_t walk = 1; walk <= stuck.size(); ++walk) {
        NodeId node = stuck[walk - 1];
        while (walkOf[node] == 0) {
            walkOf[node] = walk;
            const std::vector<ValueId> needs = dependencies(model, node);
            node = model[*std::ranges::find_if(needs, [&](ValueId id) { return walkOf.contains(model[id].producer); })]
                       .producer;
        }
        if (walkOf[node] == walk) {
            problems.push_back({.message = fmt::format("'{}' is on a cycle: it depends on its own result",
                                                       printable(nodeLabel(model, node))),
                                .node = node});
        }
    }
}

void checkData(const Tensor& tensor, const Model& model) {
    if (const auto* missing = std::get_if<MissingData>(&tensor.storage)) {
        if (formatInfo(model.format).holdsWeights) {
            fail("{}", missing->reason.empty() ? "its data is missing" : missing->reason);
        }
    } else if (const auto* strings = std::get_if<StringData>(&tensor.storage)) {
        if (std::ssize(**strings) != tensor.elementCount()) {
            fail("it has {} strings for the shape {}", (*strings)->size(), sizesText(tensor.sizes));
        }
    } else if (bitsPerElement(tensor.dtype) == 0 && tensor.dtype != DType::String) {
        fail("its element type, {}, is not a known one", static_cast<int>(tensor.dtype));
    } else if (tensor.elementCount() > limits::impliedElements &&
               (std::holds_alternative<SplatData>(tensor.storage) ||
                std::holds_alternative<SparseData>(tensor.storage))) {
        fail("it expands to {} elements, and the limit is {}", tensor.elementCount(), limits::impliedElements);
    } else if (storedByteCount(tensor) != tensor.byteCount()) {
        fail("it has {} bytes of data, but {} takes {}", storedByteCount(tensor), typeText(tensor.type()),
             tensor.byteCount());
    }
}

void checkTensors(const Model& model, Problems& problems) {
    forEachTensor(model, [&](const Tensor& tensor, NodeId node, ValueId value) {
        try {
            checkData(tensor, model);
        } catch (const Error& error) {
            const std::string place = value  ? fmt::format("weight '{}'", model[value].name)
                                      : node ? fmt::format("a tensor of '{}'", nodeLabel(model, node))
                                      : model.annex.name.empty() ? "a function's default"
                                                                 : "a tensor of " + model.annex.name;
            problems.push_back(
                {.message = fmt::format("{}: {}", printable(place), error.what()), .node = node, .value = value});
        }
    });
}

/// A problem with a value leads to the node where that value is seen.
void completePlace(const Model& model, Diagnostic& problem) {
    if (problem.value && !problem.node) {
        const Value& value = model[problem.value];
        problem.node = value.producer || value.uses.empty() ? value.producer : value.uses.front().node;
    }
    if (problem.span.line == 0 && problem.value) {
        problem.span = model[problem.value].span;
    }
    if (problem.span.line == 0 && problem.node) {
        problem.span = model[problem.node].span;
    }
}

} // namespace

std::vector<Diagnostic> checkModel(const Model& model, const InferredShapes& shapes, Progress& progress) {
    Problems problems = model.diagnostics;
    std::erase_if(problems, [&](const Diagnostic& problem) {
        return (problem.node && !model.contains(problem.node)) || (problem.value && !model.contains(problem.value));
    });
    checkDefinitions(model, problems);
    for (const GraphId graph : model.graphs()) {
        progress.throwIfCancelled();
        checkCycles(model, graph, problems);
    }
    checkTensors(model, problems);
    model.dialect().check(model, problems, progress);
    // A node that is malformed fails its inference too, and would be listed twice for one fault.
    std::unordered_set<NodeId> faulty;
    for (const Diagnostic& problem : problems) {
        faulty.insert(problem.severity == Severity::Error ? problem.node : NodeId());
    }
    std::ranges::copy_if(shapes.conflicts, std::back_inserter(problems),
                         [&](const Diagnostic& conflict) { return conflict.value || !faulty.contains(conflict.node); });
    for (Diagnostic& problem : problems) {
        completePlace(model, problem);
    }
    std::ranges::stable_sort(problems, std::greater(), &Diagnostic::severity);
    return problems;
}

} // namespace graphloupe
