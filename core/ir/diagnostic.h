#pragma once

#include "core/ir/ids.h"

#include <string>
#include <string_view>

namespace graphloupe {

/// A place in the model's source text, counted from 1. Line 0 is no place.
struct SourceSpan {
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    std::uint32_t lastLine = 0;

    bool operator==(const SourceSpan&) const = default;
};

enum class Severity : std::uint8_t { Note, Warning, Error };

constexpr std::string_view severityName(Severity severity) {
    return severity == Severity::Note ? "note" : severity == Severity::Warning ? "warning" : "error";
}

/// Something wrong with a model, and as much of the place as is known.
struct Diagnostic {
    enum class Kind : std::uint8_t {
        General,
        Unread, ///< The text at `span` could not be read, and the model lacks what it says.
        CutOff, ///< The text ends at `span`, in the middle of a graph.

    };

    Severity severity = Severity::Error;
    std::string message;
    NodeId node;
    ValueId value;
    SourceSpan span;
    Kind kind = Kind::General;

    /// Whether the model is less than what its source describes.
    bool marksGap() const { return kind == Kind::Unread || kind == Kind::CutOff; }
    bool operator==(const Diagnostic&) const = default;
};

} // namespace graphloupe
