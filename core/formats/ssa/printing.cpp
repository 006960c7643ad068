#include "core/formats/ssa/printing.h"

#include "core/ir/traversal.h"

#include <fmt/format.h>

#include <cmath>

namespace graphloupe {

PrintedNames::PrintedNames(const Model& model, Losses& losses, std::string (*spellable)(std::string_view))
    : model_(model), losses_(losses), spellable_(spellable), names_(model.valueLimit()) {
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        if (model.contains(value)) {
            inModel_.insert(model[value].name);
        }
    }
}

void PrintedNames::leave() {
    for (; inScope_.size() > marks_.back(); inScope_.pop_back()) {
        claimed_.erase(inScope_.back());
    }
    marks_.pop_back();
}

bool PrintedNames::claim(const std::string& name) {
    const bool isFree = claimed_.insert(name).second;
    if (isFree) {
        inScope_.push_back(name);
    }
    return isFree;
}

std::string PrintedNames::fresh(std::string_view stem) {
    while (true) {
        std::string name = spellable_(fmt::format("{}_{}", stem, ++counter_));
        if (!inModel_.contains(name) && claim(name)) {
            return name;
        }
    }
}

const std::string& PrintedNames::operator[](ValueId value) {
    std::string& name = names_[value.index];
    if (!name.empty()) {
        return name;
    }
    const std::string& own = model_[value].name;
    name = own.empty() ? own : spellable_(own);
    // An undefined value takes no name away: a definition that it cannot see may have the same.
    const bool isUndefined = model_[value].role == Value::Role::Undefined;
    if (own.empty() || (name != own && inModel_.contains(name)) ||
        !(isUndefined ? !claimed_.contains(name) : claim(name))) {
        name = fresh(own.empty() ? "value" : own);
    }
    if (name != own && !own.empty()) {
        losses_.add("Names that repeat, or that the format does not allow, are changed",
                    fmt::format("{} to {}", own, name));
    }
    return name;
}

std::vector<NodeId> printingOrder(const Model& model, GraphId graph) {
    NodeOrder order = executionOrder(model, graph);
    order.sorted.insert(order.sorted.end(), order.cyclic.begin(), order.cyclic.end());
    return std::move(order.sorted);
}

std::string floatLiteral(double number) {
    std::string text = fmt::to_string(number);
    if (std::isfinite(number) && text.find('.') == std::string::npos) {
        text.insert(std::min(text.find('e'), text.size()), ".0");
    }
    return text;
}

} // namespace graphloupe
