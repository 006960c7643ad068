// A tool of the build. It writes libtorch's operators as a table for the dialect, which must not link libtorch.

#include "core/dialects/aten/schemas/forbidden.h"

#include <nlohmann/json.hpp>
#include <torch/csrc/jit/runtime/operator.h>

#include <fstream>
#include <map>

namespace {

using nlohmann::json;

json literalOf(const c10::IValue& value) {
    if (value.isList()) {
        return c10::fmap(value.toListRef(), literalOf);
    }
    return value.isBool()     ? json(value.toBool())
           : value.isInt()    ? json(value.toInt())
           : value.isDouble() ? json(value.toDouble())
           : value.isString() ? json(value.toStringRef())
                              : json();
}

json describe(const c10::Argument& argument) {
    json port{{"name", argument.name()}, {"type", argument.type()->str()}};
    // Dtypes, layouts and memory formats are plain ints to the registry.
    if (std::string meaning = argument.real_type()->str(); meaning != argument.type()->str()) {
        port["meaning"] = std::move(meaning);
    }
    if (argument.kwarg_only()) {
        port["keyword"] = true;
    }
    if (argument.default_value()) {
        port["default"] = literalOf(*argument.default_value());
    }
    if (const c10::AliasInfo* alias = argument.alias_info()) {
        const bool writesItems = !alias->containedTypes().empty() && alias->containedTypes()[0].isWrite();
        port["alias"] = alias->isWrite() || writesItems ? "written" : "shared";
    }
    return port;
}

bool hasTag(const torch::jit::Operator& op, at::Tag tag) {
    return std::ranges::count(op.getTags(), tag) > 0;
}

json describeOverload(const torch::jit::Operator& op) {
    const c10::FunctionSchema& schema = op.schema();
    return {{"signature", toString(schema)},
            {"inputs", c10::fmap(schema.arguments(), describe)},
            {"outputs", c10::fmap(schema.returns(), describe)},
            {"may_alias", hasTag(op, at::Tag::maybe_aliasing_or_mutating)},
            {"pointwise", hasTag(op, at::Tag::pointwise)},
            {"variadic", schema.is_vararg()},
            {"out", std::ranges::any_of(schema.arguments(), &c10::Argument::is_out)}};
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        return 2;
    }
    std::map<std::string, std::map<std::string, json>> operators;
    std::map<std::string, bool> isSeeded;
    for (const auto& op : torch::jit::getAllOperators()) {
        const c10::FunctionSchema& schema = op->schema();
        if (!schema.is_varret() && !graphloupe::libtorch::isForbidden(schema.name())) {
            operators[schema.name()][schema.overload_name()] = describeOverload(*op);
            isSeeded[schema.name()] |= hasTag(*op, at::Tag::nondeterministic_seeded);
        }
    }
    std::ofstream table(argv[1]);
    for (const auto& [name, overloads] : operators) {
        table << "{\"" << name << "\", R\"json(" << json(overloads).dump() << ")json\", " << std::boolalpha
              << isSeeded[name] << "},\n";
    }
    table.close();
    return table ? 0 : 1;
}
