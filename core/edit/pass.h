#pragma once

#include "core/ir/model.h"

#include <map>

namespace graphloupe {

class Rewriter;

struct PassOption {
    /// In scripts.
    std::string_view key;
    /// In the dialog.
    std::string_view label;
    std::string_view help;
    /// Int, Float, Bool or String.
    Type::Kind kind = Type::Kind::Int;
    /// What a script that leaves it out means. None where it must be given.
    Datum fallback;
    /// The strings that it may be. Empty for any.
    std::vector<std::string_view> choices;
    /// Of an Int.
    std::int64_t least = 0;
    std::int64_t most = INT32_MAX;
    /// What the dialog starts with, where that depends on the model.
    Datum (*suggest)(const Model&) = nullptr;
};

/// By key, each of its option's kind.
using PassArguments = std::map<std::string, Datum, std::less<>>;

/// A rewrite of a whole graph. core/catalog registers each, and its menu entry, its dialog, its keys in scripts and its
/// help follow from this.
struct Pass {
    /// Its `op` in scripts.
    std::string_view name;
    /// In the menu and the history.
    std::string_view title;
    std::string_view summary;
    std::vector<PassOption> options;
    /// Why it does not apply to the model, or nothing where it does. Null for a pass that applies to all.
    std::string (*objection)(const Model&) = nullptr;
    /// May refuse with an Error, and leave the model half changed.
    void (*run)(Rewriter&, const PassArguments&) = nullptr;

    bool appliesTo(const Model& model) const { return !objection || objection(model).empty(); }
};

std::span<const Pass> allPasses();
/// An unknown name is an Error.
const Pass& passNamed(std::string_view name);

} // namespace graphloupe
