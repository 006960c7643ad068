#include "core/dialects/aten/kernels/method_builder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/kernels/node_builder.h"
#include "core/dialects/aten/kernels/tensor_layout.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe::libtorch {
namespace {

using Values = std::vector<jit::Value*>;

std::string identifierFor(std::string name) {
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ? "_" + name : name;
}

class MethodBuilder {
public:
    /// Of the module at `path`, for the nodes in `scope`.
    MethodBuilder(const Rebuilding& rebuilding, std::string path, std::string scope, MethodBuilder* caller = nullptr)
        : rebuilding_(rebuilding), model_(rebuilding.edited), path_(std::move(path)), scope_(std::move(scope)),
          caller_(caller), type_(rebuilding.archive.find(path_)->toObjectRef().type()),
          graph_(std::make_shared<jit::Graph>()), self_(graph_->addInput("self")->setType(type_)),
          nodes_(*graph_, rebuilding.original.namedTypes) {}

    void buildRoot(GraphId graph, const std::string& name) {
        std::vector<c10::Argument> arguments{{"self", type_}};
        for (const ValueId id : model_[graph].inputs) {
            const Value& input = model_[id];
            const c10::TypePtr type = nodes_.typeOrTensor(input.type);
            values_[id] = graph_->addInput(identifierFor(input.name))->setType(type);
            arguments.emplace_back(identifierFor(input.name), type, std::nullopt,
                                   input.constant ? std::optional(toIValue(*input.constant, input.type))
                                                  : std::nullopt);
        }
        addNodes(orderOf(graph));
        jit::Function* method = define(identifierFor(name), valuesOf(model_[graph].outputs));
        method->setSchema({method->name(), "", std::move(arguments), {{"", graph_->outputs()[0]->type()}}});
    }

private:
    std::vector<NodeId> orderOf(GraphId graph) const {
        NodeOrder order = executionOrder(model_, graph);
        if (!order.cyclic.empty()) {
            fail("'{}' is on a cycle", printable(nodeLabel(model_, order.cyclic[0])));
        }
        return std::move(order.sorted);
    }

    jit::Function* define(const std::string& name, const Values& results) {
        graph_->registerOutput(results.size() == 1 ? results[0]
                               : results.empty()   ? graph_->insertConstant(IValue())
                                                   : graph_->insertNode(graph_->createTuple(results))->output());
        jit::Function* method = rebuilding_.archive.module()._ivalue()->compilation_unit()->create_function(
            c10::QualifiedName(*type_->name(), name), graph_);
        type_->addMethod(method);
        return method;
    }

    bool reaches(const std::string& path) const { return path == path_ || path.starts_with(path_ + "."); }

    jit::Value* attributeAt(const std::string& path) {
        if (path == path_) {
            return self_;
        }
        const std::size_t dot = path.rfind('.');
        return graph_->insertGetAttr(attributeAt(path.substr(0, dot)), path.substr(dot + 1));
    }

    Values valuesOf(const std::vector<ValueId>& ids) {
        return c10::fmap(ids, [this](ValueId id) { return valueOf(id); });
    }

    jit::Value* valueOf(ValueId id) {
        if (!id) {
            return graph_->insertConstant(IValue());
        }
        if (const auto known = values_.find(id); known != values_.end()) {
            return known->second;
        }
        const Value& value = model_[id];
        const auto attribute = rebuilding_.attributes.find(id);
        if (attribute != rebuilding_.attributes.end() && reaches(attribute->second)) {
            return attributeAt(attribute->second);
        }
        if (attribute == rebuilding_.attributes.end() && value.role == Value::Role::Constant) {
            if (weightNoteOf(value).isLinked) {
                fail("'{}' shares memory that is written to, which a constant cannot in the saved code",
                     printable(value.name));
            }
            return value.residue == uninitializedMark ? nodes_.addUninitialized(value.type)
                                                      : nodes_.addLiteral(inOriginalLayout(value), value.type);
        }
        if (!caller_) {
            fail("'{}' is used, but never defined", printable(value.name));
        }
        arguments_.push_back(caller_->valueOf(id));
        return values_[id] = graph_->addInput()->setType(arguments_.back()->type());
    }

    /// The scope of the submodule, directly below this one, that the node lies in. Empty where there is none.
    std::string innerScopeOf(NodeId node) const {
        const std::string& scope = model_[node].scope;
        if (scope.size() <= scope_.size() || !(scope_.empty() || scope.starts_with(scope_ + "/"))) {
            return {};
        }
        const auto module =
            rebuilding_.original.modulesByScope.find(scope.substr(0, scope.find('/', scope_.size() + 1)));
        return module != rebuilding_.original.modulesByScope.end() && reaches(module->second) ? module->first : "";
    }

    void addNodes(std::span<const NodeId> nodes) {
        for (auto first = nodes.begin(); first != nodes.end();) {
            const std::string scope = innerScopeOf(*first);
            if (scope.empty()) {
                addNode(*first++);
                continue;
            }
            const auto last =
                std::find_if(first, nodes.end(), [&](NodeId node) { return innerScopeOf(node) != scope; });
            addCall({std::exchange(first, last), last}, scope);
        }
    }

    std::vector<ValueId> resultsNeededAfter(std::span<const NodeId> nodes) const {
        const std::unordered_set<NodeId> inside(nodes.begin(), nodes.end());
        const GraphId graph = model_[nodes[0]].graph;
        const auto isOutside = [&](const Use& use) {
            const NodeId user = use.node ? use.node : model_[use.graph].owner;
            return !user || !inside.contains(ancestorIn(model_, user, graph));
        };
        std::vector<ValueId> needed;
        for (const NodeId node : nodes) {
            std::ranges::copy_if(model_[node].outputs, std::back_inserter(needed),
                                 [&](ValueId id) { return id && std::ranges::any_of(model_[id].uses, isOutside); });
        }
        return needed;
    }

    void addCall(std::span<const NodeId> nodes, const std::string& scope) {
        MethodBuilder callee(rebuilding_, rebuilding_.original.modulesByScope.at(scope), scope, this);
        callee.addNodes(nodes);
        const std::vector<ValueId> needed = resultsNeededAfter(nodes);
        std::string name = "edited";
        for (int count = 1; callee.type_->findMethod(name); ++count) {
            name = fmt::format("edited{}", count);
        }
        callee.define(name, callee.valuesOf(needed));

        callee.arguments_.insert(callee.arguments_.begin(), attributeAt(callee.path_));
        jit::Node* call = graph_->insertNode(graph_->create(c10::prim::CallMethod, callee.arguments_));
        call->s_(c10::attr::name, name)->output()->setType(callee.graph_->outputs()[0]->type());
        bind(needed,
             (needed.size() > 1 ? graph_->insertNode(graph_->createTupleUnpack(call->output())) : call)->outputs());
    }

    void bind(const std::vector<ValueId>& ids, c10::ArrayRef<jit::Value*> values) {
        for (std::size_t slot = 0; slot < ids.size(); ++slot) {
            values_[ids[slot]] = values.at(slot);
        }
    }

    void addNode(NodeId id) {
        const Node& node = model_[id];
        const auto declared =
            c10::fmap(node.outputs, [&](ValueId output) { return output ? model_[output].type : Type(); });
        jit::Node* added = nodes_.add(node, nodeLabel(model_, id), valuesOf(node.inputs), declared);
        for (const GraphId graph : subgraphs(model_, id)) {
            addBlock(graph, *added->addBlock());
        }
        bind(node.outputs, added->outputs());
    }

    void addBlock(GraphId graph, jit::Block& block) {
        const jit::WithInsertPoint inside(&block);
        for (const ValueId input : model_[graph].inputs) {
            values_[input] = block.addInput()->setType(nodes_.typeOrTensor(model_[input].type));
        }
        addNodes(orderOf(graph));
        for (jit::Value* output : valuesOf(model_[graph].outputs)) {
            block.registerOutput(output);
        }
    }

    const Rebuilding& rebuilding_;
    const Model& model_;
    std::string path_;
    std::string scope_;
    MethodBuilder* caller_;
    c10::ClassTypePtr type_;
    std::shared_ptr<jit::Graph> graph_;
    jit::Value* self_;
    NodeBuilder nodes_;
    std::unordered_map<ValueId, jit::Value*> values_;
    /// The caller's values for the inputs after `self`.
    Values arguments_;
};

} // namespace

void addMethod(const Rebuilding& rebuilding, GraphId graph, const std::string& name) {
    MethodBuilder(rebuilding, std::string(rootPath), "").buildRoot(graph, name);
}

} // namespace graphloupe::libtorch
