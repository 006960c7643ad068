#include "core/dialects/mindspore/dialect.h"

#include "core/dialects/common/vocabulary.h"
#include "core/dialects/mindspore/provider.h"
#include "core/dialects/mindspore/rules/primitives.h"
#include "core/dialects/mindspore/schemas.h"
#include "core/formats/mindspore/conventions.h"

#include <array>

namespace graphloupe::mindspore {
namespace {

constexpr auto tokens = std::to_array<std::string_view>({"U", "IO", "UMonad", "IOMonad", "UMonad[U]", "IOMonad[IO]"});

class MindSporeDialect : public DialectOfCommonNames {
public:
    MindSporeDialect()
        : DialectOfCommonNames(
              {.name = "MindSpore", .operatorNoun = "MindSpore primitive", .runtime = "ONNX Runtime"}) {}

    std::string_view bareName(std::string_view op) const override { return primitiveName(op); }

    /// Effects are threaded through values, so whatever has one is used. A primitive without a rule may do anything.
    NodeEffects effectsOf(const Model& model, NodeId id) const override {
        const Node& node = model[id];
        const bool isUnknown = node.op != callOperator && !ruleFor(node);
        NodeEffects effects{.isRandom = isUnknown || isRandom(node), .shared = {0}};
        if (isUnknown || assignsToWeight(node)) {
            effects.written = {0};
        }
        return effects;
    }

    const OperatorSchema* schemaOf(const Model& model, NodeId node) const override {
        return primitiveSchema(model[node].op);
    }
    std::vector<const OperatorSchema*> availableOperators(const Model&, GraphId) const override {
        return primitiveSchemas();
    }
    bool isToken(const Datum& datum) const override { return std::ranges::count(tokens, datum.text()) > 0; }
    std::string sourceName(const Model& model, ValueId value) const override { return parameterName(model, value); }
    std::unique_ptr<Provider> makeProvider(Host& host) const override { return makeMindSporeProvider(host); }

    const lower::Frontend* frontend() const override {
        static const lower::Frontend walk = mindspore::frontend();
        return &walk;
    }
};

} // namespace

const Dialect& dialect() {
    static const MindSporeDialect instance;
    return instance;
}

bool isRandom(const Node& node) {
    return primitiveName(node.op) == "Dropout";
}

} // namespace graphloupe::mindspore
