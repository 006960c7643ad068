#include "core/dialects/aten/rules/overlap.h"

#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"

namespace graphloupe::aten {
namespace {

using ViewStep = Storage::ViewStep;

/// From the anchor to the view.
std::vector<const ViewStep*> stepsTo(const Storage& storage, Storage::Id view) {
    std::vector<const ViewStep*> steps;
    for (; storage[view].kind == Storage::Kind::View; view = storage[view].bases[0]) {
        steps.insert(steps.begin(), &storage[view].step);
    }
    return steps;
}

/// What a step keeps of one axis. The bounds are a slice's, and None where it is open.
struct AxisPart {
    Operand axis;
    Operand start;
    Operand end;
};

std::optional<AxisPart> axisPartOf(const ViewStep& step) {
    const Operands& given = step.arguments;
    if (step.op == "slice" && given.size() >= 3) {
        return AxisPart{given[0], given[1], given[2]};
    }
    const bool isRun = (step.op == "select" && given.size() == 2) || (step.op == "narrow" && given.size() == 3);
    if (!isRun || !Operand::list(given).isConstant()) {
        return std::nullopt;
    }
    const std::int64_t start = given[1].asInt();
    const std::int64_t end = start + (step.op == "select" ? 1 : given[2].asInt());
    return AxisPart{given[0], integer(start), start < 0 && end == 0 ? Operand() : integer(end)};
}

bool liesBefore(const AxisPart& first, const AxisPart& second, const Operand& tensor) {
    if (first.end.isNone() || second.start.isNone()) {
        return false;
    }
    if (!first.end.isConstant() || !second.start.isConstant()) {
        return first.end == second.start;
    }
    const std::optional<std::int64_t> size = first.axis.isConstant() ? tensor.size(first.axis.asInt()) : std::nullopt;
    const auto place = [&](const Operand& bound) {
        return size && bound.asInt() < 0 ? std::max<std::int64_t>(bound.asInt() + *size, 0) : bound.asInt();
    };
    return (place(first.end) < 0) == (place(second.start) < 0) && place(first.end) <= place(second.start);
}

/// For two views of `tensor`.
bool takeOtherElements(const ViewStep& first, const ViewStep& second, const Operand& tensor) {
    if (first.op == second.op && first.arguments == second.arguments) {
        // The items of one `split` or `unbind`.
        return first.path != second.path && first.op != "tensor_split" && !isAmong(first.op, "hsplit vsplit dsplit");
    }
    const std::optional<AxisPart> one = axisPartOf(first);
    const std::optional<AxisPart> other = axisPartOf(second);
    return one && other && one->axis == other->axis &&
           (liesBefore(*one, *other, tensor) || liesBefore(*other, *one, tensor));
}

bool selectAlongOneAxis(const ViewStep& first, const ViewStep& second) {
    return first.op == "select" && second.op == "select" && !first.arguments.empty() && !second.arguments.empty() &&
           first.arguments[0] == second.arguments[0];
}

} // namespace

Intersection intersectionOf(const Storage& storage, Storage::Id first, Storage::Id second) {
    if (!storage.mayBeSame(first, second)) {
        return Intersection::None;
    }
    if (storage.anchorOf(first) != storage.anchorOf(second)) {
        return Intersection::Unknown;
    }
    if (storage[first].isWhole && storage[second].isWhole) {
        return Intersection::NoneOrAll;
    }
    const std::vector<const ViewStep*> ours = stepsTo(storage, first);
    const std::vector<const ViewStep*> theirs = stepsTo(storage, second);
    for (std::size_t index = 0; index < std::min(ours.size(), theirs.size()); ++index) {
        const ViewStep& one = *ours[index];
        const ViewStep& other = *theirs[index];
        if (takeOtherElements(one, other, one.source)) {
            return Intersection::None;
        }
        const bool isSameStep = one.op == other.op && one.arguments == other.arguments && one.path == other.path;
        if (!isSameStep && !selectAlongOneAxis(one, other)) {
            return Intersection::Unknown;
        }
    }
    return ours.size() == theirs.size() ? Intersection::NoneOrAll : Intersection::Unknown;
}

} // namespace graphloupe::aten
