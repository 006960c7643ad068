#include "core/dialects/aten/schemas/higher_order_schemas.h"

#include <map>

namespace graphloupe {
namespace {

OperatorSchema describedAs(std::string doc, const std::vector<std::string>& operands) {
    OperatorSchema schema{.doc = std::move(doc),
                          .outputs = {{.name = "results", .arity = PortSchema::Arity::Variadic}}};
    for (const std::string& name : operands) {
        schema.inputs.push_back(
            {.name = name, .arity = name == "args" ? PortSchema::Arity::Variadic : PortSchema::Arity::Single});
    }
    return schema;
}

} // namespace

const OperatorSchema* higherOrderSchema(std::string_view op) {
    static const std::map<std::string_view, OperatorSchema> schemas{
        {"higher_order.cond",
         describedAs("Runs its first graph on the operands if `pred` is true, and else its second.",
                     {"pred", "operands"})},
        {"higher_order.while_loop",
         describedAs("For as long as its first graph gives true, its second gives the next carried values.",
                     {"carried", "additional"})},
        {"higher_order.map_impl",
         describedAs("Runs its graph on each slice of `xs` along axis 0, and stacks the results.",
                     {"xs", "additional"})},
        {"higher_order.scan", describedAs("Runs its graph on each slice of `xs` along axis 0. Its first results are "
                                          "carried on from `init`, and the others are stacked.",
                                          {"init", "xs", "additional"})},
        {"higher_order.wrap_with_set_grad_enabled",
         describedAs("A `torch.no_grad` or `torch.enable_grad` block.", {"grad_enabled", "args"})},
        {"higher_order.wrap_with_autocast",
         describedAs("A `torch.autocast` block.", {"device_type", "dtype", "enabled", "cache_enabled", "args"})},
    };
    const auto found = schemas.find(op);
    return found == schemas.end() ? nullptr : &found->second;
}

} // namespace graphloupe
