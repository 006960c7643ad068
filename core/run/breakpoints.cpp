#include "core/run/breakpoints.h"

#include "core/base/text.h"

#include <QRegularExpression>

namespace graphloupe {
namespace {

constexpr double largestFloat16 = 65504;

std::function<bool(NodeId)> matcherOf(const Model& model, const Breakpoint& breakpoint) {
    const QString text = QString::fromStdString(breakpoint.text);
    if (breakpoint.kind == Breakpoint::Kind::Node) {
        return [&](NodeId node) { return node == breakpoint.node; };
    }
    if (breakpoint.kind == Breakpoint::Kind::Operator) {
        return
            [&, text](NodeId node) { return QAnyStringView::compare(text, model[node].op, Qt::CaseInsensitive) == 0; };
    }
    // Not Qt's wildcards, in which the brackets of `layers[3]` would be a set of characters.
    const QRegularExpression pattern(
        QRegularExpression::anchoredPattern(QRegularExpression::escape(text).replace("\\*", ".*").replace("\\?", ".")));
    return [&model, pattern](NodeId id) {
        const auto matches = [&](const std::string& name) {
            return !name.empty() && pattern.match(QString::fromStdString(name)).hasMatch();
        };
        return matches(model[id].name) || std::ranges::any_of(model[id].outputs, [&](ValueId value) {
                   return value && matches(model[value].name);
               });
    };
}

std::int64_t countOf(Breakpoint::Kind kind, Record& record) {
    if (!record.hasNonFinite()) {
        return 0;
    }
    const Statistics& statistics = record.digested().statistics;
    return kind == Breakpoint::Kind::Nan ? statistics.nanCount : statistics.infCount;
}

/// Empty where the node only passes on what an earlier one made.
std::string nonFiniteText(Breakpoint::Kind kind, Record& output, const Trace& trace, const Location& location) {
    const std::int64_t count = countOf(kind, output);
    if (count == 0) {
        return {};
    }
    const Model& model = trace.program().model();
    const std::string_view what = kind == Breakpoint::Kind::Nan ? "NaN" : "Inf";
    std::string text = fmt::format("has {} in {} of {} elements", what, count, output.digested().statistics.count);
    for (const ValueId input : model[location.node()].inputs) {
        const RecordPtr& record = trace.find(*location.frame, input);
        if (record && (record->isResident || record->digest) && countOf(kind, *record) > 0) {
            if (record->isComputed) {
                return {};
            }
            text += fmt::format("; '{}' already has {}", printable(model[input].name), what);
        }
    }
    return text;
}

bool fits(const Shape& declared, const Shape& real) {
    return std::ranges::equal(declared, real,
                              [](const Dim& a, const Dim& b) { return !a.isFixed() || a.size == b.size; });
}

std::string shapeMismatchText(const Type& declared, const Record& output) {
    if (!declared.isTensor() || !declared.shape) {
        return {};
    }
    const Type real = output.type();
    if (!real.shape || fits(*declared.shape, *real.shape)) {
        return {};
    }
    return fmt::format("has the shape {}, but is declared as {}", shapeText(*real.shape), shapeText(*declared.shape));
}

std::string rangeText(const Breakpoint& condition, Record& output) {
    const Record::Digest& digest = output.digested();
    const double magnitude = digest.statistics.infCount > 0 ? INFINITY : digest.statistics.largestMagnitude();
    // Shapes and indices are routinely zero or huge, and never become float16.
    const bool holdsIntegers = digest.type.kind == Type::Kind::Int || digest.type.kind == Type::Kind::Bool ||
                               isInteger(digest.type.dtype) || digest.type.dtype == DType::Bool;
    if (holdsIntegers && !condition.node) {
        return {};
    }
    if (condition.kind == Breakpoint::Kind::AllZeros) {
        return digest.statistics.isAllZeros() ? "is all zeros" : "";
    }
    if (condition.kind == Breakpoint::Kind::BeyondFloat16) {
        return magnitude > largestFloat16 ? fmt::format("reaches {:g}, beyond the range of float16", magnitude) : "";
    }
    return magnitude > condition.limit ? fmt::format("reaches {:g}, above {:g}", magnitude, condition.limit) : "";
}

} // namespace

BreakpointSet::BreakpointSet(const Model& model, std::vector<Breakpoint> breakpoints)
    : breakpoints_(std::move(breakpoints)) {
    for (int index = 0; index < std::ssize(breakpoints_); ++index) {
        if (breakpoints_[index].kind > Breakpoint::Kind::Pattern) {
            conditions_.push_back(index);
            continue;
        }
        before_.resize(model.nodeLimit(), -1);
        const auto matches = matcherOf(model, breakpoints_[index]);
        for (NodeId node{0}; node.index < model.nodeLimit(); ++node.index) {
            if (before_[node.index] < 0 && matches(node)) {
                before_[node.index] = index;
            }
        }
    }
}

std::optional<BreakpointSet::Hit> BreakpointSet::after(const Trace& trace, const Location& location) const {
    const Model& model = trace.program().model();
    for (const int index : conditions_) {
        const Breakpoint& condition = breakpoints_[index];
        if (condition.node && condition.node != location.node()) {
            continue;
        }
        for (const ValueId value : model[location.node()].outputs) {
            const RecordPtr& output = trace.find(*location.frame, value);
            if (!output || !(output->isResident || output->digest)) {
                continue;
            }
            // What a branch or a loop only hands on was checked where it was computed.
            const bool isHandedOn = output->isComputed && output->origin.value != value && !condition.node;
            std::string text;
            if (condition.kind == Breakpoint::Kind::ShapeMismatch) {
                text = shapeMismatchText(model[value].type, *output);
            } else if (!isHandedOn) {
                text = condition.kind == Breakpoint::Kind::Nan || condition.kind == Breakpoint::Kind::Inf
                           ? nonFiniteText(condition.kind, *output, trace, location)
                           : rangeText(condition, *output);
            }
            if (!text.empty()) {
                return Hit{index, value, fmt::format("'{}' {}", printable(model[value].name), text)};
            }
        }
    }
    return std::nullopt;
}

} // namespace graphloupe
