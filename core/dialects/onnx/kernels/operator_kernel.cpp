#include "core/dialects/onnx/kernels/operator_kernel.h"

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/departures.h"
#include "core/dialects/onnx/kernels/fallback/fallbacks.h"
#include "core/dialects/onnx/kernels/ort_values.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/schemas.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/run/warm_up.h"

#include <onnx/onnx_pb.h>

#include <map>

namespace graphloupe {
namespace {

constexpr std::int64_t irVersion = 10;
constexpr std::string_view runtimeName = "ONNX Runtime";

/// Of a value in a subgraph. BeamSearch and its kin know their subgraphs' inputs by name; other formats' may repeat.
std::string nameInSession(const Model& model, ValueId value) {
    return conventionsOf(model).hasOpsets ? model[value].name : fmt::format("v{}", value.index);
}

void addOpset(onnx::ModelProto& proto, const std::string& domain, std::int64_t version) {
    const std::string canonical = canonicalDomain(domain);
    const auto& opsets = proto.opset_import();
    if (version > 0 && std::ranges::find(opsets, canonical, &onnx::OperatorSetIdProto::domain) == opsets.end()) {
        onnx::OperatorSetIdProto* opset = proto.add_opset_import();
        opset->set_domain(canonical);
        opset->set_version(version);
    }
}

bool isOfType(const Datum& datum, const Type& type) {
    return datum.isTensor() ? type.isTensor() && type.dtype == datum.tensor().dtype : ortTypeOf(datum) == type;
}

class OperatorKernel : public Kernel {
public:
    OperatorKernel(Host& host, SessionCache& sessions, const Model& model, const Node& node, std::int64_t opset)
        : host_(host), sessions_(sessions), opset_(opset),
          node_{.op = node.op, .domain = node.domain, .attributes = node.attributes},
          packed_(model, node, sessions.packing), departures_(departuresOf(node, opset)) {
        name = runtimeName;
        isRandom = drawsRandom(node);
        describe(model, node.graph);
        node_.inputs = node.inputs;
        node_.outputs = node.outputs;
    }

    Outcome run(const KernelCall& call) override {
        Variant& variant = variantFor(call);
        if (variant.fallback) {
            return runInstead(*variant.fallback, call);
        }
        if (Kernel* correction = correctionFor(variant, call)) {
            Outcome outcome = runInstead(*correction, call);
            name += " (ONNX Runtime's kernel may differ from the specification here)";
            return outcome;
        }
        if (name != runtimeName) {
            name = runtimeName;
        }
        RunValues outputs = packed_.suits(call.inputs)
                                ? packed_.run(
                                      call.inputs, [&] { return modelFor(variant.inputTypes); }, host_.threads())
                                : variant.session->run(call.inputs);
        for (std::size_t slot = 0; slot < node_.outputs.size(); ++slot) {
            if (!node_.outputs[slot]) {
                outputs.insert(outputs.begin() + static_cast<std::ptrdiff_t>(slot), RunValue());
            }
        }
        return outputs;
    }

private:
    /// How the node runs on inputs of certain types.
    struct Variant {
        std::vector<Type> inputTypes;
        std::shared_ptr<const SingleSession> session;
        std::shared_ptr<Kernel> fallback;
        /// By the index of the departure.
        std::map<std::size_t, std::shared_ptr<Kernel>> corrections;
    };

    Outcome runInstead(Kernel& kernel, const KernelCall& call) {
        Outcome outcome = kernel.run(call);
        name = kernel.name;
        isRandom |= kernel.isRandom;
        return outcome;
    }

    /// Null where ONNX Runtime is right on these operands.
    Kernel* correctionFor(Variant& variant, const KernelCall& call) {
        for (std::size_t index = 0; index < departures_.size(); ++index) {
            if (applies(departures_[index], call)) {
                std::shared_ptr<Kernel>& kernel = variant.corrections[index];
                if (!kernel) {
                    kernel = departures_[index].route(
                        host_, {node_, opset_, variant.inputTypes, "there is no kernel for these operands", skeleton_});
                }
                return kernel.get();
            }
        }
        return nullptr;
    }

    bool applies(const Departure& departure, const KernelCall& call) const {
        try {
            return departure.applies({node_, opset_, call.inputs});
        } catch (const std::exception&) {
            // The operands do not fit, and ONNX Runtime will say how.
            return false;
        }
    }

    /// All of the session's model that does not depend on the inputs.
    void describe(const Model& model, GraphId graph) {
        onnx::ModelProto proto;
        proto.set_ir_version(irVersion);
        onnx::NodeProto& node = *proto.mutable_graph()->add_node() =
            nodeToProto(model, node_, {.nameOf = [&](ValueId value) { return nameInSession(model, value); }});
        node.set_name("node");
        node.set_domain(canonicalDomain(node_.domain));
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            attribute.clear_doc_string();
        }
        addOpset(proto, node_.domain, opset_);
        addOpset(proto, "", opsetVersion(model, graph, ""));
        for (const Attribute& attribute : node_.attributes) {
            if (attribute.value.is(Datum::Kind::Graph)) {
                includeSubgraph(model, attribute.value.graph(), proto);
            }
        }
        skeleton_ = proto.SerializeAsString();
    }

    /// For an operator that runs its subgraphs by itself.
    void includeSubgraph(const Model& model, GraphId subgraph, onnx::ModelProto& proto) {
        for (const ValueId value : freeValues(model, subgraph)) {
            if (std::ranges::find(captures, value) == captures.end()) {
                captures.push_back(value);
                captureNames_.push_back(nameInSession(model, value));
            }
        }
        for (const Opset& opset : model.opsets) {
            addOpset(proto, opset.domain, opset.version);
        }
        proto.clear_functions();
        for (const GraphId function : model.topLevelGraphs()) {
            if (conventionsOf(model).hasOpsets && function != mainGraph(model)) {
                *proto.add_functions() = functionToProto(model, function);
            }
        }
    }

    Variant& variantFor(const KernelCall& call) {
        for (Variant& variant : variants_) {
            if (std::ranges::equal(call.inputs, variant.inputTypes, isOfType, &RunValue::datum)) {
                return variant;
            }
        }
        const WarmUp preparing;
        Variant variant;
        for (const RunValue& input : call.inputs) {
            variant.inputTypes.push_back(ortTypeOf(input.datum));
        }
        if (isRandom && !node_.attribute("seed")) {
            // A float attribute holds 24 bits.
            drawnSeed_ = call.seed % (1 << 24);
        }
        try {
            requireDependableKernel(node_);
            variant.session = sessionFor(variant.inputTypes);
        } catch (const Error& refusal) {
            variant.fallback = fallbackKernel(host_, {node_, opset_, variant.inputTypes, refusal.what(), skeleton_});
            if (!variant.fallback) {
                throw;
            }
        }
        return variants_.emplace_back(std::move(variant));
    }

    std::shared_ptr<const SingleSession> sessionFor(const std::vector<Type>& inputTypes) const {
        // A random operator keeps its state in its session, and so shares none.
        if (isRandom) {
            return std::make_shared<const SingleSession>(modelFor(inputTypes), host_.threads());
        }
        std::string key = skeleton_;
        for (const Type& type : inputTypes) {
            key += type.isTensor() ? std::string{'t', static_cast<char>(type.dtype)} : typeText(type);
        }
        for (const ValueId output : node_.outputs) {
            key += output ? '+' : '-';
        }
        std::shared_ptr<const SingleSession>& session = sessions_.shared[key];
        if (!session) {
            session = std::make_shared<const SingleSession>(modelFor(inputTypes), host_.threads());
        }
        return session;
    }

    onnx::ModelProto modelFor(const std::vector<Type>& inputTypes) const {
        onnx::ModelProto proto;
        // Past 2 GiB, protobuf serialises to nothing.
        if (skeleton_.empty() || !proto.ParseFromString(skeleton_)) {
            fail("its attributes are too large or too deeply nested for ONNX Runtime");
        }
        onnx::GraphProto& graph = *proto.mutable_graph();
        graph.set_name("step");
        onnx::NodeProto& node = *graph.mutable_node(0);
        for (std::size_t slot = 0; slot < inputTypes.size(); ++slot) {
            const bool isGiven = inputTypes[slot].kind != Type::Kind::None;
            const bool isOwn = slot < node_.inputs.size();
            const std::string input = !isOwn    ? captureNames_[slot - node_.inputs.size()]
                                      : isGiven ? fmt::format("input{}", slot)
                                                : "";
            if (isOwn) {
                node.add_input(input);
            }
            if (isGiven) {
                onnx::ValueInfoProto& info = *graph.add_input();
                info.set_name(input);
                *info.mutable_type() = typeToProto(inputTypes[slot]);
            }
        }
        for (std::size_t slot = 0; slot < node_.outputs.size(); ++slot) {
            node.add_output(node_.outputs[slot] ? fmt::format("output{}", slot) : "");
            if (node_.outputs[slot]) {
                graph.add_output()->set_name(node.output(static_cast<int>(slot)));
            }
        }
        if (drawnSeed_) {
            addSeed(node);
        }
        return proto;
    }

    void addSeed(onnx::NodeProto& node) const {
        onnx::AttributeProto& seed = *node.add_attribute();
        seed.set_name("seed");
        if (node_.op.ends_with("Dropout")) {
            seed.set_type(onnx::AttributeProto::INT);
            seed.set_i(*drawnSeed_);
        } else {
            seed.set_type(onnx::AttributeProto::FLOAT);
            seed.set_f(static_cast<float>(*drawnSeed_));
        }
    }

    Host& host_;
    SessionCache& sessions_;
    std::int64_t opset_;
    Node node_;
    PackedWeights packed_;
    std::vector<Departure> departures_;
    std::string skeleton_;
    std::vector<std::string> captureNames_;
    std::optional<std::int64_t> drawnSeed_;
    std::vector<Variant> variants_;
};

} // namespace

std::shared_ptr<Kernel> operatorKernel(Host& host, SessionCache& sessions, const Model& model, const Node& node,
                                       std::int64_t opset) {
    return std::make_shared<OperatorKernel>(host, sessions, model, node, opset);
}

} // namespace graphloupe
