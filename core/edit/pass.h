#pragma once

#include "core/ir/model.h"

#include <map>

namespace graphloupe {

class Rewriter;

struct PassOption {
    enum class Form : std::uint8_t {
        Literal,      ///< Of its `kind`.
        NameOrNumber, ///< A String, or an Int from `least` to `most`.
        Value,        ///< Has no argument: see Rewriter::value.
        Nodes,        ///< Has no argument, and may be left out: see Rewriter::nodes.
    };

    /// In scripts.
    std::string_view key;
    /// In the dialog.
    std::string_view label;
    std::string_view help;
    Form form = Form::Literal;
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
    enum class Promise : std::uint8_t {
        /// On the inputs that both versions take, and within Rewriter::allowError. The result must also run at sizes
        /// that only it takes. This is verified.
        SameNumbers,
        None,
    };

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
    Promise promise = Promise::SameNumbers;

    bool appliesTo(const Model& model) const { return !objection || objection(model).empty(); }
};

std::span<const Pass> allPasses();
/// An unknown name is an Error.
const Pass& passNamed(std::string_view name);

} // namespace graphloupe
