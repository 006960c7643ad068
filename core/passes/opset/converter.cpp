#include "core/passes/opset/converter.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/runtime_shapes.h"
#include "core/dialects/onnx/schemas.h"
#include "core/edit/wiring.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/passes/opset/steps.h"

#include <QString>

#include <onnx/onnx_pb.h>

namespace graphloupe::passes::opset {
namespace {

const StepTable& stepTable() {
    static const StepTable table = [] {
        StepTable all;
        for (const auto add : {addEarlySteps, addNumberSteps, addSamplingSteps, addShapeSteps, addDecompositions}) {
            add(all);
        }
        return all;
    }();
    return table;
}

const OperatorSchema* schemaAt(const Site& site, std::int64_t opset) {
    return findSchema(site.node().op, "", opset);
}

Step stepAt(const Site& site, std::int64_t opset) {
    if (opset > newestKnownOpset) {
        fail("the changes of opset {} are not known", opset);
    }
    const auto found = stepTable().steps.find({site.node().op, opset});
    return found == stepTable().steps.end() ? Step() : found->second;
}

/// Takes away the attributes, inputs and results that the next version lacks, where they change nothing.
void trimTo(Site& site, const OperatorSchema& before, const OperatorSchema& next) {
    for (const Attribute& attribute : std::vector(site.node().attributes)) {
        if (next.attribute(attribute.name)) {
            continue;
        }
        // consumed_inputs was a hint for reusing memory.
        const AttributeSchema* old = before.attribute(attribute.name);
        if (attribute.name != "consumed_inputs" && !(old && site.attribute(attribute.name) == old->defaultValue)) {
            fail("its attribute {} = {} has no equivalent in that opset", printable(attribute.name),
                 datumText(site.attribute(attribute.name), 40));
        }
        site.drop(attribute.name);
    }
    for (std::size_t slot = site.node().inputs.size(); slot-- > 0 && !next.input(slot);) {
        if (site.input(slot)) {
            fail("its input {} has no equivalent in that opset", before.input(slot) ? before.input(slot)->name : "");
        }
        site.keepInputs(slot);
    }
    if (!next.output(next.outputs.size())) {
        site.keepOutputs(next.outputs.size());
    }
}

void takeStep(Site& site, Adapter adapter, std::int64_t opset) {
    const OperatorSchema& before = *schemaAt(site, site.version);
    if (adapter) {
        adapter(site);
    }
    site.version = opset;
    if (!site.isReplaced()) {
        const OperatorSchema* next = schemaAt(site, opset);
        if (!next) {
            fail("it came with opset {}, and has no equivalent before that", before.sinceVersion);
        }
        trimTo(site, before, *next);
    }
}

void goUp(Site& site) {
    const std::int64_t last = std::min(site.target(), latestOpset(""));
    for (std::int64_t opset = site.version + 1; opset <= last && !site.isReplaced(); ++opset) {
        if (schemaAt(site, opset)->sinceVersion == opset) {
            takeStep(site, stepAt(site, opset).up, opset);
        }
    }
}

void goDown(Site& site) {
    if (!schemaAt(site, site.target()) && site.version <= newestKnownOpset) {
        if (const auto own = stepTable().decompositions.find(site.node().op); own != stepTable().decompositions.end()) {
            return own->second(site);
        }
        if (expandDefinition(site)) {
            return;
        }
    }
    while (!site.isReplaced() && schemaAt(site, site.version)->sinceVersion > site.target()) {
        const std::int64_t since = schemaAt(site, site.version)->sinceVersion;
        takeStep(site, stepAt(site, since).down, since - 1);
    }
}

/// As schemas spell it. Empty where it is not known.
std::string schemaSpelling(const Type& type) {
    if (type.isTensor() && type.dtype != DType::Unknown) {
        const QString name = QString::fromStdString(onnx::TensorProto::DataType_Name(static_cast<int>(type.dtype)));
        return fmt::format("tensor({})", name.toLower().toStdString());
    }
    const std::string item = type.items.size() == 1 ? schemaSpelling(type.items[0]) : "";
    return item.empty() ? "" : fmt::format("{}({})", type.kind == Type::Kind::List ? "seq" : "optional", item);
}

/// Older versions take fewer types, and want more of them to be equal.
void requireTypesAllowed(const Site& site) {
    const OperatorSchema& schema = *schemaAt(site, site.target());
    std::map<std::string, std::string> chosen;
    const auto require = [&](const PortSchema* port, ValueId value) {
        if (port && !value && port->arity == PortSchema::Arity::Single) {
            fail("its {} cannot be left out there", port->name);
        }
        const std::string type = schemaSpelling(site.typeOf(value));
        if (!port || type.empty()) {
            return;
        }
        if (std::ranges::count(port->allowedTypes, type) == 0) {
            fail("its {} cannot be a {} there", port->name, type);
        }
        const std::string& shared = chosen.try_emplace(port->typeName, type).first->second;
        if (port->arity != PortSchema::Arity::Variadic && shared != type) {
            fail("it cannot mix {} and {} there", shared, type);
        }
    };
    for (std::size_t slot = 0; slot < std::max(site.node().inputs.size(), schema.inputs.size()); ++slot) {
        require(schema.input(slot), site.input(slot));
    }
    for (std::size_t slot = 0; slot < site.node().outputs.size(); ++slot) {
        require(schema.output(slot), site.output(slot));
    }
}

} // namespace

Converter::Converter(Model& model, std::int64_t target, InferredShapes shapes, Progress& progress)
    : conversion_{model, target, std::move(shapes)}, model_(model), progress_(progress) {}

void Converter::convertNode(NodeId id, std::int64_t from, std::vector<NodeId>& order) {
    Site site(conversion_, id, from);
    (from < site.target() ? goUp : goDown)(site);
    if (!site.isReplaced()) {
        requireTypesAllowed(site);
    }
    // Backwards, as a node that has taken an input's numbers for an attribute no longer needs what computes them.
    std::vector<std::vector<NodeId>> parts;
    for (const Site::Added& added : site.added() | std::views::reverse) {
        const std::string op = model_[added.node].op;
        const auto isNeeded = [&](ValueId value) {
            return std::ranges::count(site.results(), value) > 0 || !model_[value].uses.empty();
        };
        if (std::ranges::none_of(model_[added.node].outputs, isNeeded)) {
            Site(conversion_, added.node, added.opset).keepInputs(0);
            spent_.push_back(added.node);
            continue;
        }
        try {
            convertNode(added.node, added.opset, parts.emplace_back());
        } catch (const Error& error) {
            fail("it needs a {}, and {}", op, error.what());
        }
    }
    for (const std::vector<NodeId>& part : parts | std::views::reverse) {
        order.insert(order.end(), part.begin(), part.end());
    }
    (site.isReplaced() ? spent_ : order).push_back(id);
}

void Converter::convertOriginal(NodeId id, std::int64_t from, std::vector<NodeId>& order) {
    const std::string op = model_[id].op;
    const std::string label = nodeLabel(model_, id);
    const OperatorSchema* schema = findSchema(op, "", from);
    if (model_[id].callee || !canonicalDomain(model_[id].domain).empty() ||
        (!schema && inference::isRuntimeOperatorInDefaultDomain(op))) {
        return order.push_back(id);
    }
    try {
        if (!schema) {
            fail("opset {} has no such operator", from);
        }
        Site(conversion_, id, from).followElements();
        if (schema == findSchema(op, "", conversion_.target)) {
            return order.push_back(id);
        }
        convertNode(id, from, order);
    } catch (const std::exception& error) {
        fail("node '{}' ({}) cannot go from opset {} to {}: {}", printable(label), printable(op), from,
             conversion_.target, error.what());
    }
}

void Converter::convert(GraphId graph, const std::vector<NodeId>& nodes, std::int64_t from) {
    const std::unordered_set<NodeId> chosen(nodes.begin(), nodes.end());
    std::vector<NodeId> order;
    for (const NodeId id : std::vector(model_[graph].nodes)) {
        if (!chosen.contains(id)) {
            order.push_back(id);
            continue;
        }
        progress_.throwIfCancelled();
        for (const GraphId nested : subgraphs(model_, id)) {
            convert(nested, model_[nested].nodes, from);
        }
        convertOriginal(id, from, order);
    }
    model_.edit(graph).nodes = std::move(order);
}

std::set<std::string> Converter::finish() {
    model_.removeNodes(spent_);
    std::set<NodeId> idle;
    for (const ValueId value : conversion_.released) {
        if (!model_.contains(value) || !model_[value].uses.empty() || model_.annex.needs(value)) {
            continue;
        }
        if (!model_[value].producer) {
            edits::removeIfUnused(model_, value);
        } else if (constantOf(model_, value)) {
            idle.insert(model_[value].producer);
        }
    }
    model_.removeNodes(std::vector(idle.begin(), idle.end()));
    return std::move(conversion_.notes);
}

} // namespace graphloupe::passes::opset
