#include "core/formats/onnx/value_infos.h"

#include "core/formats/onnx/metadata.h"
#include "core/formats/onnx/residue.h"
#include "core/ir/lookup.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

/// Keeps the denotations, which the model does not hold.
void retype(const Type& type, onnx::TypeProto& proto) {
    onnx::TypeProto fresh = typeToProto(type);
    if (proto.has_denotation()) {
        fresh.set_denotation(proto.denotation());
    }
    const auto& dims = proto.tensor_type().shape().dim();
    for (int i = 0; dims.size() == fresh.tensor_type().shape().dim_size() && i < dims.size(); ++i) {
        if (dims[i].has_denotation()) {
            fresh.mutable_tensor_type()->mutable_shape()->mutable_dim(i)->set_denotation(dims[i].denotation());
        }
    }
    proto = std::move(fresh);
}

} // namespace

std::string ValueInfoWriter::nameOf(ValueId id) const {
    if (!id) {
        return {};
    }
    if (nameOf_) {
        return nameOf_(id);
    }
    const Value& value = model_[id];
    return value.name.empty() && !originalName(value) ? fmt::format("value_{}", id.index) : value.name;
}

void ValueInfoWriter::update(GraphId graph, onnx::GraphProto& proto) {
    updatePorts(inputsOf(graph), *proto.mutable_input());
    updatePorts(model_[graph].outputs, *proto.mutable_output());
    updateInner(graph, *proto.mutable_value_info(), true);
    for (onnx::TensorAnnotation& annotation : *proto.mutable_quantization_annotation()) {
        if (annotation.has_tensor_name()) {
            rename(graph, *annotation.mutable_tensor_name());
        }
        for (auto& parameter : *annotation.mutable_quant_parameter_tensor_names()) {
            if (parameter.has_value()) {
                rename(graph, *parameter.mutable_value());
            }
        }
    }
}

void ValueInfoWriter::update(GraphId function, onnx::FunctionProto& proto) {
    for (const ValueId input : model_[function].inputs) {
        proto.add_input(nameOf(input));
    }
    for (const ValueId output : model_[function].outputs) {
        proto.add_output(nameOf(output));
    }
    updateInner(function, *proto.mutable_value_info(), false);
}

void ValueInfoWriter::update(const Node& node, onnx::NodeProto& proto) {
    for (const ValueId input : node.inputs) {
        proto.add_input(nameOf(input));
    }
    for (const ValueId output : node.outputs) {
        proto.add_output(nameOf(output));
    }
    for (auto& configuration : *proto.mutable_device_configurations()) {
        for (auto& sharding : *configuration.mutable_sharding_spec()) {
            if (sharding.has_tensor_name()) {
                rename(node.graph, *sharding.mutable_tensor_name());
            }
        }
    }
}

std::vector<ValueId> ValueInfoWriter::inputsOf(GraphId graph) const {
    std::vector<ValueId> inputs = model_[graph].inputs;
    // Up to IR version 3, every initializer had to be an input as well.
    if (const std::int64_t version = irVersion(model_); version >= 1 && version <= 3 && !model_[graph].owner) {
        std::ranges::copy_if(model_[graph].constants, std::back_inserter(inputs), [&](ValueId id) {
            return model_[id].role == Value::Role::Constant && !originalName(model_[id]);
        });
    }
    return inputs;
}

template <typename Infos>
void ValueInfoWriter::updatePorts(const std::vector<ValueId>& values, Infos& infos) const {
    Infos originals;
    originals.Swap(&infos);
    std::multimap<std::string_view, const onnx::ValueInfoProto*> unused;
    for (const onnx::ValueInfoProto& info : originals) {
        unused.emplace(info.name(), &info);
    }
    for (const ValueId id : values) {
        onnx::ValueInfoProto& info = *infos.Add();
        if (!id) {
            continue;
        }
        const auto name = originalName(model_[id]);
        if (const auto found = name ? unused.lower_bound(*name) : unused.end();
            found != unused.end() && found->first == name) {
            info = *found->second;
            unused.erase(found);
        } else if (const Type type = declaredType(model_[id]); type.isKnown()) {
            *info.mutable_type() = typeToProto(type);
        }
        updateEntry(id, info);
    }
}

template <typename Infos>
void ValueInfoWriter::updateInner(GraphId graph, Infos& infos, bool portsAreTyped) {
    std::unordered_set<ValueId> described;
    Infos originals;
    originals.Swap(&infos);
    for (onnx::ValueInfoProto& info : originals) {
        const bool hadValue = info.name().starts_with(namesAValue);
        if (info.has_name()) {
            info.mutable_name()->erase(0, 1);
        }
        if (hadValue) {
            const ValueId value = formerly(graph, info.name());
            if (!value || (!hasOriginalType(model_[value]) && !declaredType(model_[value]).isKnown())) {
                continue;
            }
            updateEntry(value, info);
            described.insert(value);
        }
        infos.Add(std::move(info));
    }
    if (portsAreTyped) {
        described.insert(model_[graph].inputs.begin(), model_[graph].inputs.end());
        described.insert(model_[graph].outputs.begin(), model_[graph].outputs.end());
    }
    for (const ValueId id : definedValues(model_, graph)) {
        const Value& value = model_[id];
        if (value.type.isKnown() && !value.constant && !described.contains(id) && !hasOriginalType(value)) {
            updateEntry(id, *infos.Add());
        }
    }
}

void ValueInfoWriter::updateEntry(ValueId id, onnx::ValueInfoProto& info) const {
    if (const std::string name = nameOf(id); name != info.name()) {
        info.set_name(name);
    }
    if (hasOriginalType(model_[id])) {
        return;
    }
    if (const Type type = declaredType(model_[id]); type.isKnown()) {
        retype(type, *info.mutable_type());
    } else {
        info.clear_type();
    }
}

ValueId ValueInfoWriter::formerly(GraphId graph, std::string_view name) {
    if (byOriginalName_.empty()) {
        byOriginalName_.resize(model_.graphLimit());
        // In order of age, so that a copy of a value does not take the original's entries.
        for (ValueId id{0}; id.index < model_.valueLimit(); ++id.index) {
            if (const auto original = originalName(model_[id]); original && model_.contains(id)) {
                byOriginalName_[model_[id].graph.index].try_emplace(*original, id);
            }
        }
    }
    for (; graph; graph = model_[graph].parent) {
        const auto& names = byOriginalName_[graph.index];
        if (const auto found = names.find(name); found != names.end()) {
            return found->second;
        }
    }
    return {};
}

void ValueInfoWriter::rename(GraphId graph, std::string& name) {
    if (const ValueId value = formerly(graph, name)) {
        name = nameOf(value);
    }
}

} // namespace graphloupe::onnx_format
