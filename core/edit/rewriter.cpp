#include "core/edit/rewriter.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/extract.h"
#include "core/edit/graph_copy.h"
#include "core/edit/node_patterns.h"
#include "core/edit/wiring.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

Datum argumentFor(const PassOption& option, const edits::Entry& entry) {
    const std::string key(option.key);
    if (!entry.has(key.c_str()) && !option.fallback.isNone()) {
        return option.fallback;
    }
    Type::Kind kind = option.kind;
    if (option.form == PassOption::Form::NameOrNumber) {
        kind = entry.at(key.c_str()).is_string() ? Type::Kind::String : Type::Kind::Int;
    }
    const Datum given = entry.datum(key.c_str(), Type::of(kind));
    if (given.type().kind != kind) {
        fail("\"{}\" must be of the type {}, and is {}", key, typeText(Type::of(kind)), datumText(given, 40));
    }
    if (kind == Type::Kind::Int && (given.asInt() < option.least || given.asInt() > option.most)) {
        fail("\"{}\" must be a whole number from {} to {}", key, option.least, option.most);
    }
    if (!option.choices.empty() && std::ranges::count(option.choices, given.text()) == 0) {
        fail("\"{}\" must be one of {}", key, fmt::join(option.choices, ", "));
    }
    return given;
}

} // namespace

edits::FreshNames& Rewriter::names() {
    return names_ ? *names_ : names_.emplace(model());
}

std::vector<NodeId> Rewriter::nodes(const char* key) const {
    return entry_.lacks(key) ? std::vector<NodeId>() : edits::selectedNodes(entry_, entry_.at(key));
}

void Rewriter::replaceUses(ValueId from, ValueId to) {
    edits::replaceUses(model(), from, to);
}

void Rewriter::replaceWithConstant(ValueId result, const Datum& data) {
    const std::string spareName = names().forValue(model()[result].name + "_unused");
    edits::replaceResult(model(), result, model().addUndefined(model()[result].graph, spareName));
    edits::defineConstant(model(), result, data, names());
}

void Rewriter::removeNodes(std::span<const NodeId> nodes) {
    std::vector<ValueId> operands;
    for (const NodeId node : nodes) {
        std::ranges::copy(dependencies(model(), node), std::back_inserter(operands));
    }
    model().removeNodes(nodes);
    for (const ValueId operand : operands) {
        removeIfUnused(operand);
    }
}

void Rewriter::removeIfUnused(ValueId value) {
    edits::removeIfUnused(model(), value);
}

void Rewriter::removeGraphsNotReachedFrom(std::vector<GraphId> roots) {
    edits::removeUnreachableGraphs(model(), std::move(roots));
}

std::vector<Datum> Rewriter::evaluate(const std::vector<ValueId>& values) const {
    Model computation = model();
    edits::keepOnlyBetween(computation, {}, values);
    return run(std::move(computation));
}

std::vector<Datum> Rewriter::run(Model computation) const {
    if (!entry_.context.evaluate) {
        fail("computing constants needs an interpreter");
    }
    return entry_.context.evaluate(std::make_shared<Model>(std::move(computation)), progress());
}

void Rewriter::updateTypes() {
    entry_.script.types.update(model(), progress());
}

void Rewriter::replaceModel(Model replacement) {
    model() = std::move(replacement);
    names_.reset();
    entry_.script.types.restart(model());
    entry_.hasRenumbered = true;
}

const Pass& passNamed(std::string_view name) {
    const auto found = std::ranges::find(allPasses(), name, &Pass::name);
    if (found == allPasses().end()) {
        fail("there is no edit called \"{}\"", printable(name));
    }
    return *found;
}

void applyPass(const Pass& pass, edits::Entry& entry) {
    if (!pass.appliesTo(entry.model)) {
        throw Error(pass.objection(entry.model));
    }
    PassArguments arguments;
    for (const PassOption& option : pass.options) {
        if (option.form != PassOption::Form::Value && option.form != PassOption::Form::Nodes) {
            arguments.emplace(option.key, argumentFor(option, entry));
        }
    }
    Rewriter rewriter(entry);
    pass.run(rewriter, arguments);
    entry.script.passes.back().allowedError = rewriter.allowedError();
}

const std::vector<RunSetup>* Rewriter::samples() const {
    entry_.script.effects.usesSamples = true;
    return entry_.context.samples.get();
}

} // namespace graphloupe
