#include "core/base/text.h"
#include "core/formats/onnx/printed/parsers.h"
#include "core/formats/onnx/printed/python_values.h"
#include "core/ir/elements.h"

#include <QString>

#include <onnx/defs/schema.h>

namespace graphloupe::onnx_format {
namespace {

using NodeMessages = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using Versions = std::map<std::string, int>;
using Formal = onnx::OpSchema::FormalParameter;

constexpr int commonOpset = 17;
/// Stands in for the domain of an operator that is not ONNX's, where the text names none.
constexpr const char* unprintedDomain = "unknown";

/// In the order of the text, each before those that it holds.
void listNodes(NodeMessages& nodes, std::vector<onnx::NodeProto*>& list) {
    for (onnx::NodeProto& node : nodes) {
        list.push_back(&node);
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g()) {
                listNodes(*attribute.mutable_g()->mutable_node(), list);
            }
            for (onnx::GraphProto& graph : *attribute.mutable_graphs()) {
                listNodes(*graph.mutable_node(), list);
            }
        }
    }
}

const auto& opsetRanges() {
    return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
}

std::string domainOf(const std::string& op) {
    if (onnx::OpSchemaRegistry::Schema(op)) {
        return {};
    }
    const auto defines = [&](const auto& range) { return onnx::OpSchemaRegistry::Schema(op, range.first) != nullptr; };
    const auto found = std::ranges::find_if(opsetRanges(), defines);
    return found == opsetRanges().end() ? unprintedDomain : found->first;
}

bool fitsOpset(const onnx::NodeProto& node, int opset) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
    if (!schema || schema->deprecated() || node.input_size() < schema->min_input() ||
        node.input_size() > schema->max_input() || node.output_size() > schema->max_output()) {
        return false;
    }
    const auto isKnown = [&](const auto& attribute) { return schema->attributes().contains(attribute.name()); };
    const auto isGiven = [&](const auto& entry) {
        return !entry.second.required ||
               std::ranges::count(node.attribute(), entry.first, &onnx::AttributeProto::name) > 0;
    };
    return std::ranges::all_of(node.attribute(), isKnown) && std::ranges::all_of(schema->attributes(), isGiven);
}

/// Those that the most nodes of the domain fit, in ascending order.
std::vector<int> bestOpsets(const std::vector<onnx::NodeProto*>& nodes, const std::string& domain) {
    std::map<std::string, const onnx::NodeProto*> forms;
    for (const onnx::NodeProto* node : nodes) {
        std::string form = fmt::format("{} {} {}", node->op_type(), node->input_size(), node->output_size());
        for (const onnx::AttributeProto& attribute : node->attribute()) {
            form += ' ' + attribute.name();
        }
        if (node->domain() == domain) {
            forms.emplace(std::move(form), node);
        }
    }
    std::map<std::ptrdiff_t, std::vector<int>> byFits;
    for (int opset = 1; opset <= opsetRanges().at(domain).second; ++opset) {
        byFits[std::ranges::count_if(forms, [&](const auto& form) { return fitsOpset(*form.second, opset); })]
            .push_back(opset);
    }
    return byFits.rbegin()->second;
}

DType onlyDType(const Formal& formal) {
    if (formal.GetTypes().size() != 1) {
        return DType::Unknown;
    }
    const std::string type = QString::fromStdString(**formal.GetTypes().begin()).toUpper().toStdString();
    Scanner in(type);
    return (in.accept("TENSOR(") ? dtypeNamed(in.takeWhile(isWordChar)) : std::nullopt).value_or(DType::Unknown);
}

/// The last may be variadic. Null where its operands need not be of one type.
const Formal* formalAt(const std::vector<Formal>& formals, std::size_t slot) {
    const Formal* formal = formals.empty() ? nullptr : &formals[std::min(slot, formals.size() - 1)];
    return formal && formal->GetIsHomogeneous() ? formal : nullptr;
}

/// Nothing where it could not have been printed so. A narrow float is printed as its bits.
std::optional<Tensor> asDType(const Tensor& tensor, DType dtype) {
    if (const auto* missing = std::get_if<MissingData>(&tensor.storage)) {
        Tensor typed = unprintedTensor(dtype, tensor.type().fixedSizes());
        typed.storage = *missing;
        return typed;
    }
    const bool isWideFloat = dtype == DType::Float32 || dtype == DType::Float64;
    if (tensor.dtype == DType::String || bitsPerElement(dtype) < 8 || isComplex(dtype) ||
        isWideFloat != isFloat(tensor.dtype)) {
        return std::nullopt;
    }
    if (isWideFloat || !isFloat(dtype)) {
        return castTensor(tensor, dtype);
    }
    Tensor bits = castTensor(tensor, bitsPerElement(dtype) == 16 ? DType::UInt16 : DType::UInt8);
    bits.dtype = dtype;
    return bits;
}

class FactFinder {
public:
    FactFinder(PrintedText& text, onnx::ModelProto& proto) : text_(text), proto_(proto) {
        if (proto.has_graph()) {
            listNodes(*proto.mutable_graph()->mutable_node(), nodes_);
        }
        for (onnx::FunctionProto& function : *proto.mutable_functions()) {
            listNodes(*function.mutable_node(), nodes_);
        }
    }

    void findDomains() {
        std::set<std::string> unknown;
        for (onnx::NodeProto* node : nodes_) {
            const std::string domain = domainOf(node->op_type());
            if (!domain.empty()) {
                node->set_domain(domain);
            }
            if (domain == unprintedDomain && unknown.insert(node->op_type()).second) {
                warn(*node, fmt::format("'{}' is no operator of ONNX's, and the text does not name its domain",
                                        printable(node->op_type())));
            }
        }
    }

    void findOpsets(std::optional<std::int64_t> stated) {
        for (const onnx::FunctionProto& function : proto_.functions()) {
            noteVersions(function.opset_import());
        }
        noteVersions(proto_.opset_import());
        if (proto_.opset_import().empty()) {
            if (!versions_.contains("")) {
                versions_[""] = stated ? asVersion(*stated) : assumedOpset();
            }
            for (const onnx::NodeProto* node : nodes_) {
                if (!versions_.contains(node->domain())) {
                    const bool hasSchemas = opsetRanges().contains(node->domain());
                    versions_[node->domain()] = hasSchemas ? bestOpsets(nodes_, node->domain()).front() : 1;
                }
            }
            for (const auto& [domain, version] : versions_) {
                auto& opset = *proto_.add_opset_import();
                opset.set_domain(domain);
                opset.set_version(version);
            }
        }
        if (!proto_.has_ir_version()) {
            proto_.set_ir_version(versions_[""] <= 18 ? 8 : 10);
        }
    }

    void findAttributeTypes() {
        for (onnx::NodeProto* node : nodes_) {
            const onnx::OpSchema* schema = node->attribute().empty() ? nullptr : schemaOf(*node);
            for (int i = 0; schema && i < node->attribute_size(); ++i) {
                if (const auto found = schema->attributes().find(node->attribute(i).name());
                    found != schema->attributes().end()) {
                    settleAttributeType(*node->mutable_attribute(i), found->second.type);
                }
            }
        }
    }

    /// From the operands beside each constant, as far as dtypes follow from the schemas' constraints.
    void findDTypes() {
        std::map<std::size_t, const onnx::NodeProto*> constantNodes;
        noteDeclared(proto_.graph());
        for (const onnx::NodeProto* node : nodes_) {
            for (const onnx::AttributeProto& attribute : node->attribute()) {
                noteDeclared(attribute.g());
                if (const auto index = heldBackIndex(attribute.t());
                    index && node->op_type() == "Constant" && node->output_size() == 1) {
                    open_[node->output(0)] = *index;
                    constantNodes[*index] = node;
                }
            }
            if (const onnx::OpSchema* schema = schemaOf(*node)) {
                followConstraints(*node, *schema);
            }
        }
        std::size_t assumed = 0;
        const onnx::NodeProto* example = nullptr;
        for (const auto& [index, node] : constantNodes) {
            Tensor& tensor = text_.tensors[index];
            if (text_.untyped.contains(index) && !tensor.isMissing() && tensor.dtype != DType::String) {
                example = assumed++ == 0 ? node : example;
                const Tensor narrow = castTensor(tensor, isFloat(tensor.dtype) ? DType::Float32 : tensor.dtype);
                tensor = toDoubles(narrow) == toDoubles(tensor) ? narrow : tensor;
            }
        }
        if (example) {
            warn(*example, fmt::format("the text gives no dtype for this constant{}, so int64 or float32 is assumed",
                                       assumed > 1 ? fmt::format(" and {} more", assumed - 1) : ""));
        }
    }

private:
    static int asVersion(std::int64_t number) { return static_cast<int>(std::clamp<std::int64_t>(number, 0, INT_MAX)); }

    void noteVersions(const auto& imports) {
        for (const onnx::OperatorSetIdProto& opset : imports) {
            versions_[opset.domain() == "ai.onnx" ? "" : opset.domain()] = asVersion(opset.version());
        }
    }

    const onnx::OpSchema* schemaOf(const onnx::NodeProto& node) {
        const std::string domain = node.domain() == "ai.onnx" ? "" : node.domain();
        return onnx::OpSchemaRegistry::Schema(node.op_type(), versions_[domain], domain);
    }

    void warn(const onnx::NodeProto& node, std::string message) {
        text_.notes.diagnostics.push_back(
            {.severity = Severity::Warning, .message = std::move(message), .span = text_.notes.spans[&node]});
    }

    int assumedOpset() {
        const std::vector<int> fitting = bestOpsets(nodes_, "");
        const int opset = std::ranges::min(fitting, {}, [](int version) { return std::abs(version - commonOpset); });
        const auto isSoftmax = [](const onnx::NodeProto* node) {
            return isAmong(node->op_type(), "Softmax LogSoftmax Hardmax");
        };
        const bool matters = fitting.front() < 13 && fitting.back() >= 13 && std::ranges::any_of(nodes_, isSoftmax);
        text_.notes.diagnostics.push_back(
            {Severity::Warning,
             fmt::format(
                 "the text names no opset, so {} is assumed{}; to give one, put a line such as '# opset 11' above it",
                 opset, matters ? ", though Softmax meant something else before 13" : "")});
        return opset;
    }

    void noteDeclared(const onnx::GraphProto& graph) {
        for (const onnx::ValueInfoProto& input : graph.input()) {
            dtypes_[input.name()] = static_cast<DType>(input.type().tensor_type().elem_type());
        }
        for (const onnx::TensorProto& weight : graph.initializer()) {
            dtypes_[weight.name()] = text_.tensors[*heldBackIndex(weight)].dtype;
        }
    }

    void followConstraints(const onnx::NodeProto& node, const onnx::OpSchema& schema) {
        std::map<std::string, DType> bound;
        for (int slot = 0; slot < node.input_size(); ++slot) {
            const Formal* formal = formalAt(schema.inputs(), slot);
            if (const DType dtype = dtypes_[node.input(slot)]; formal && dtype != DType::Unknown) {
                bound[formal->GetTypeStr()] = dtype;
            }
        }
        const auto dtypeOf = [&](const Formal* formal) {
            return !formal                                ? DType::Unknown
                   : bound.contains(formal->GetTypeStr()) ? bound[formal->GetTypeStr()]
                                                          : onlyDType(*formal);
        };
        for (int slot = 0; slot < node.input_size(); ++slot) {
            const DType dtype = dtypeOf(formalAt(schema.inputs(), slot));
            const auto constant = open_.find(node.input(slot));
            if (dtype != DType::Unknown && constant != open_.end() && text_.untyped.contains(constant->second)) {
                if (const auto typed = asDType(text_.tensors[constant->second], dtype)) {
                    text_.tensors[constant->second] = *typed;
                    text_.untyped.erase(constant->second);
                    dtypes_[node.input(slot)] = dtype;
                }
            }
        }
        const bool isCast = node.op_type() == "Cast";
        const auto to = std::ranges::find(node.attribute(), "to", &onnx::AttributeProto::name);
        for (int slot = 0; slot < node.output_size(); ++slot) {
            if (!node.output(slot).empty()) {
                dtypes_[node.output(slot)] = isCast && to != node.attribute().end()
                                                 ? static_cast<DType>(to->i())
                                                 : dtypeOf(formalAt(schema.outputs(), slot));
            }
        }
    }

    PrintedText& text_;
    onnx::ModelProto& proto_;
    std::vector<onnx::NodeProto*> nodes_;
    Versions versions_;
    std::unordered_map<std::string, DType> dtypes_;
    /// The places in `text_.tensors` of what Constant nodes give, by name.
    std::unordered_map<std::string, std::size_t> open_;
};

} // namespace

void supplyOmittedFacts(PrintedText& text, onnx::ModelProto& proto, std::optional<std::int64_t> statedOpset) {
    FactFinder finder(text, proto);
    if (!text.namesDomains) {
        finder.findDomains();
    }
    finder.findOpsets(statedOpset);
    finder.findAttributeTypes();
    if (!text.untyped.empty()) {
        finder.findDTypes();
    }
}

} // namespace graphloupe::onnx_format
