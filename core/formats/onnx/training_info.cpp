#include "core/formats/onnx/training_info.h"

#include "core/ir/lookup.h"

#include <onnx/onnx_pb.h>

#include <set>
#include <unordered_set>

namespace graphloupe::onnx_format {
namespace {

using NameVisitor = std::function<void(std::string&)>;

/// Every message of the kind within `root`, at any depth, and always in the same order.
template <typename Kind>
std::vector<Kind*> messagesWithin(google::protobuf::Message& root) {
    std::vector<Kind*> found;
    for (std::vector pending{&root}; !pending.empty();) {
        auto* message = pending.back();
        pending.pop_back();
        if (message->GetDescriptor() == Kind::descriptor()) {
            found.push_back(static_cast<Kind*>(message));
        }
        const auto& reflection = *message->GetReflection();
        std::vector<const google::protobuf::FieldDescriptor*> fields;
        reflection.ListFields(*message, &fields);
        std::erase_if(fields, [](const auto* field) { return !field->message_type(); });
        for (const auto* field : fields) {
            if (!field->is_repeated()) {
                pending.push_back(reflection.MutableMessage(message, field));
                continue;
            }
            for (int index = 0; index < reflection.FieldSize(*message, field); ++index) {
                pending.push_back(reflection.MutableRepeatedMessage(message, field, index));
            }
        }
    }
    return found;
}

void visitNamesInNode(onnx::NodeProto& node, const NameVisitor& visit) {
    std::ranges::for_each(*node.mutable_input(), visit);
    if (node.op_type() != "Gradient") {
        return;
    }
    // Its attributes `xs`, `zs` and `y` are names of values.
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        std::ranges::for_each(*attribute.mutable_strings(), visit);
        if (attribute.has_s()) {
            visit(*attribute.mutable_s());
        }
    }
}

/// Every name that may be that of a value of the main graph. The initialization graph sees none of those.
void visitOuterNames(onnx::TrainingInfoProto& training, const NameVisitor& visit) {
    for (auto& binding : *training.mutable_initialization_binding()) {
        visit(*binding.mutable_key());
    }
    for (auto& binding : *training.mutable_update_binding()) {
        visit(*binding.mutable_key());
        visit(*binding.mutable_value());
    }
    if (!training.has_algorithm()) {
        return;
    }
    for (onnx::GraphProto* graph : messagesWithin<onnx::GraphProto>(*training.mutable_algorithm())) {
        for (onnx::NodeProto& node : *graph->mutable_node()) {
            visitNamesInNode(node, visit);
        }
        for (onnx::ValueInfoProto& output : *graph->mutable_output()) {
            visit(*output.mutable_name());
        }
    }
}

std::vector<std::string> definedNames(onnx::ModelProto& holder) {
    std::vector<std::string> names;
    for (onnx::TrainingInfoProto& training : *holder.mutable_training_info()) {
        if (!training.has_algorithm()) {
            continue;
        }
        for (const onnx::GraphProto* graph : messagesWithin<onnx::GraphProto>(*training.mutable_algorithm())) {
            std::ranges::transform(graph->input(), std::back_inserter(names), &onnx::ValueInfoProto::name);
            std::ranges::transform(graph->initializer(), std::back_inserter(names), &onnx::TensorProto::name);
            for (const onnx::NodeProto& node : graph->node()) {
                std::ranges::copy(node.output(), std::back_inserter(names));
            }
        }
    }
    return names;
}

std::vector<ValueId> neededValues(onnx::ModelProto& holder, const Model& model) {
    std::unordered_set<std::string> names;
    for (onnx::TrainingInfoProto& training : *holder.mutable_training_info()) {
        visitOuterNames(training, [&](const std::string& name) { names.insert(name); });
    }
    std::vector<ValueId> values = definedValues(model, mainGraph(model));
    std::erase_if(values, [&](ValueId value) { return !names.contains(model[value].name); });
    std::ranges::sort(values);
    return values;
}

std::vector<GraphId> calledFunctions(onnx::ModelProto& holder, const Model& model) {
    std::set<std::pair<std::string, std::string>> called;
    for (const onnx::NodeProto* node : messagesWithin<onnx::NodeProto>(holder)) {
        called.emplace(node->domain(), node->op_type());
    }
    std::vector<GraphId> functions = model.topLevelGraphs();
    std::erase_if(functions, [&](GraphId graph) {
        return graph == mainGraph(model) || !called.contains({model[graph].domain, model[graph].name});
    });
    return functions;
}

} // namespace

Annex takeTrainingInfo(onnx::ModelProto& proto, const Model& model, TensorDecoder& tensors) {
    if (proto.training_info().empty()) {
        return {};
    }
    onnx::ModelProto holder;
    holder.mutable_training_info()->Swap(proto.mutable_training_info());
    Annex annex{.name = "training_info",
                .values = neededValues(holder, model),
                .functions = calledFunctions(holder, model),
                .names = definedNames(holder)};
    for (onnx::TrainingInfoProto& training : *holder.mutable_training_info()) {
        for (onnx::TensorProto* tensor : messagesWithin<onnx::TensorProto>(training)) {
            annex.tensors.push_back(tensors.decode(*tensor));
            tensor->Clear();
        }
    }
    annex.residue = serializeMessage(holder);
    return annex;
}

void putTrainingInfo(const Annex& annex, const TensorPlacer& placer, const NameVisitor& rename,
                     onnx::ModelProto& proto) {
    onnx::ModelProto holder;
    parseMessage(annex.residue, holder);
    // Copied before the placer is handed any tensor's message, since that must stay where it is.
    *proto.mutable_training_info() = holder.training_info();
    auto tensor = annex.tensors.begin();
    for (onnx::TrainingInfoProto& training : *proto.mutable_training_info()) {
        visitOuterNames(training, rename);
        for (onnx::TensorProto* message : messagesWithin<onnx::TensorProto>(training)) {
            encodeTensor(*tensor++, *message, placer);
        }
    }
}

std::vector<std::string> trainingOperators(const Annex& annex) {
    onnx::ModelProto holder;
    parseMessage(annex.residue, holder);
    std::vector<std::string> operators;
    for (const onnx::NodeProto* node : messagesWithin<onnx::NodeProto>(holder)) {
        if (node->domain().empty() || node->domain() == "ai.onnx") {
            operators.push_back(node->op_type());
        }
    }
    return operators;
}

} // namespace graphloupe::onnx_format
