#include "core/passes/dimension/node_mender.h"

#include "core/base/error.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/passes/dimension/doubts.h"
#include "core/passes/dimension/reshapes.h"

#include <fmt/ranges.h>

namespace graphloupe::passes::dimension {

NodeMender::NodeMender(const Model& source, const Recording& earlier, std::int64_t size, const Decisions& decisions,
                       RepeatTest repeats)
    : AxisTracker(source, earlier), size_(size), decisions_(decisions), repeats_(std::move(repeats)) {}

void NodeMender::meet(NodeId node, inference::NodeView& view) {
    AxisTracker::meet(node, view);
    const bool isFirstVisit = steps.try_emplace(node, steps.size()).second;
    node_ = node;
    view_ = &view;
    patches_.clear();
    if (view.node.outputs.empty()) {
        return;
    }
    try {
        mendOperands();
        if (std::string doubt = doubtAbout(*this, view, size_); !doubt.empty()) {
            mending.doubts.emplace(node, std::move(doubt));
        }
    } catch (const std::out_of_range&) {
        fail("its operands do not have the lengths that belong together");
    }
    const auto known = mending.patches.find(node);
    if (!isFirstVisit && patches_ != (known == mending.patches.end() ? std::vector<OperandPatch>() : known->second)) {
        fail("the calls of its function need different sizes here: use inline-functions first");
    }
    if (!patches_.empty()) {
        mending.patches[node] = patches_;
    }
}

const Trace& NodeMender::operand(std::size_t slot) const {
    return (*this)[view_->has(slot) ? view_->node.inputs[slot] : ValueId()];
}

std::size_t NodeMender::choose(std::size_t count, bool isAboutFollowing) {
    const Node& node = view_->node;
    Choice choice{fmt::format("{} {}", node.op, count), count, isAboutFollowing};
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        choice.key += fmt::format(" {}={}", sizesText(operand(slot).after.sizes.value_or(Sizes())),
                                  sizesText(operand(slot).before.numbers.value_or(Sizes())));
    }
    for (const Use use : node.outputs[0] ? model[node.outputs[0]].uses : std::vector<Use>()) {
        choice.key += use.node ? ' ' + model[use.node].op : "";
    }
    const auto decision = decisions_.find(choice.key);
    if (count > 1) {
        mending.choices.emplace(node_, std::move(choice));
    }
    return decision == decisions_.end() ? 0 : decision->second;
}

OperandPatch& NodeMender::patchOf(std::size_t slot) {
    const auto known = std::ranges::find(patches_, slot, &OperandPatch::slot);
    const Known& facts = operand(slot).after;
    return known != patches_.end() ? *known
                                   : patches_.emplace_back(slot, facts.dtype, facts.sizes.value_or(Sizes()).size(),
                                                           facts.numbers.value_or(Sizes()).size());
}

/// Gives what the element is at the other size.
std::int64_t NodeMender::setElement(std::size_t slot, const ElementPatch& patch) {
    Sizes numbers = view_->numbers(slot, {}, {}).value_or(Sizes());
    std::int64_t number = patch.number.value_or(numbers.at(patch.position));
    std::int64_t divisor = 1;
    for (const Growth& growth : patch.growths) {
        number *= (*this)[growth.value].after.sizes->at(growth.axis);
        divisor *= growth.before;
    }
    numbers[patch.position] = number / divisor;
    const Known& list = operand(slot).after;
    patchOf(slot).elements.push_back(patch);
    view_->inputs[slot] = &standIns_.emplace_back(
        inference::factsOfConstant(Datum::ofTensor(tensorFromInts(list.dtype, *list.sizes, numbers))));
    return number / divisor;
}

/// Sizes that equal the axis's may do so by chance, so they stay until something does not fit. A 1 can stay for good.
void NodeMender::offerToFollow(std::size_t slot, const std::function<bool(std::size_t)>& mayFollow) {
    const Trace& list = operand(slot);
    std::vector<ElementPatch> patches;
    for (std::size_t i = 0; list.before.numbers && list.after.numbers && i < list.after.numbers->size(); ++i) {
        const std::int64_t number = (*list.after.numbers)[i];
        const std::optional<Growth> growth = inputAxisOfSize(view_->node.graph, size_);
        if (number > 1 && growth && hasGrownLike(*growth, number) && number == list.before.numbers->at(i) &&
            mayFollow(i)) {
            patches.push_back({i, number, {*growth}});
        }
    }
    if (patches.empty()) {
        return;
    }
    const std::size_t count = patches.size() == 1 ? 2 : patches.size() + 2;
    const std::size_t way = choose(count, true);
    for (std::size_t i = 0; i < patches.size(); ++i) {
        if (way == i + 1 || way + 1 == count) {
            setElement(slot, patches[i]);
        }
    }
    if (way + 1 < count) {
        leaveUndecided(size_ > 1 ? node_ : NodeId());
        mending.assumptions.emplace(node_, fmt::format("keeps a size of {}", *patches[0].number));
    }
}

/// Only where the operand still has the old size there, and holds nothing that tells its slices apart.
void NodeMender::patchAxis(std::size_t slot, const AxisPatch& patch) {
    const Trace& follower = operand(slot);
    if (follower.size(patch.axis) != patch.before || follower.isData || follower.isUndecided ||
        (*view_->inputs[slot]->type.shape)[patch.axis].size != patch.before ||
        (patch.before == 1 ? !patch.like : !repeats_(view_->node.inputs[slot], patch.axis))) {
        return;
    }
    addAxisPatch(slot, patch);
}

void NodeMender::addAxisPatch(std::size_t slot, const AxisPatch& patch) {
    patchOf(slot).length = 0;
    patchOf(slot).axes.push_back(patch);
    Type type = view_->inputs[slot]->type;
    (*type.shape)[patch.axis] = {patch.like ? (*this)[patch.like->value].after.sizes->at(patch.like->axis) : 1};
    view_->inputs[slot] = &standIns_.emplace_back(std::move(type));
}

void NodeMender::stretch(std::size_t slot, std::int64_t axis, std::size_t leader, std::int64_t leaderAxis,
                         bool expands) {
    if (operand(leader).varies(leaderAxis)) {
        const Growth growth{view_->node.inputs[leader], leaderAxis, operand(leader).size(leaderAxis)};
        patchAxis(slot, {axis, growth.before, expands ? std::optional(growth) : std::nullopt});
    }
}

void NodeMender::mendOperands() {
    const Node& node = view_->node;
    const auto any = [](std::size_t) { return true; };
    if (isStandard(node, "Reshape")) {
        mendReshape();
    } else if (isStandard(node, "Expand")) {
        mendExpand();
    } else if (isStandard(node, "ConstantOfShape")) {
        offerToFollow(0, any);
    } else if (isStandard(node, "Range Tile")) {
        offerToFollow(1, any);
    } else if (isStandard(node, "Slice")) {
        mendSlice();
    } else if (isStandard(node, "Resize")) {
        mendResize();
    } else if (isStandard(node, "Concat")) {
        mendConcat();
    } else if (isStandard(node, "LSTM GRU RNN")) {
        mendRecurrence();
    } else if (isStandard(node, "Gemm")) {
        mendGemm();
    } else if (isStandard(node, "GatherND")) {
        mendGatherND();
    } else if (isStandard(node, "MatMul")) {
        mendBroadcast(2);
    } else if (isStandard(node, "Add Sub Mul Div Pow Mod Sum Mean Max Min Where And Or Xor Equal Less Greater "
                                "LessOrEqual GreaterOrEqual PRelu")) {
        mendBroadcast(0);
    } else if (isStandard(node, "Squeeze") && !view_->has(1) && !node.attribute("axes")) {
        for (const Factor& factor : operand(0).factors) {
            if (operand(0).size(factor.axis) == 1) {
                fail("it removes every axis of size 1, and so this one");
            }
        }
    }
}

void NodeMender::mendReshape() {
    const Trace& data = operand(0);
    const Trace& target = operand(1);
    const ValueId result = view_->node.outputs[0];
    const Known earlier = earlierOf(result);
    const Sizes numbers = target.after.numbers.value_or(Sizes());
    if (!data.before.isComplete() || !data.after.isComplete() || !earlier.isComplete() || !target.after.numbers) {
        if (data.followsAxis && !target.followsAxis && std::ranges::count(numbers, size_) > 0) {
            mending.doubts.emplace(node_, "the shape of its data is not known, and its target may hold the size");
        }
        return;
    }
    if (data.factors.empty()) {
        return;
    }
    const std::optional<Sizes> unchanged =
        reshapedSizes(*data.after.sizes, numbers, view_->integer("allowzero", 0) == 0);
    std::vector<Reading> readings = readingsOf(data, *earlier.sizes, unchanged);
    if (unchanged && target.before.numbers != target.after.numbers) {
        // The model computes this target from the size itself.
        std::erase_if(readings, [&](const Reading& reading) { return reading.sizes != *unchanged; });
    }
    if (readings.empty()) {
        return;
    }
    const Reading& reading = readings.at(choose(readings.size(), false));
    expect(result, reading.factors);
    if (reading.sizes != unchanged) {
        mendTarget(*earlier.sizes, reading.sizes, reading.factors);
        if (reading.isGuess) {
            mending.doubts.emplace(node_, fmt::format("several axes of its result {} could be the one that grows",
                                                      sizesText(*earlier.sizes)));
        }
    }
}

/// By a 0 or a -1 where it can, since then the target stays a constant.
void NodeMender::mendTarget(const Sizes& earlier, const Sizes& wanted, const std::vector<Factor>& places) {
    const Trace& data = operand(0);
    const Sizes& numbers = *operand(1).after.numbers;
    const bool copiesAtZero = view_->integer("allowzero", 0) == 0;
    bool hasWildcard = std::ranges::count(numbers, -1) > 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const bool fitsData = copiesAtZero && data.size(static_cast<std::int64_t>(i)) == earlier.at(i) &&
                              (*data.after.sizes)[i] == wanted[i];
        if (numbers[i] == -1 || numbers[i] == wanted[i] || (numbers[i] == 0 && fitsData)) {
            continue;
        }
        if (fitsData || !hasWildcard) {
            setElement(1, {i, fitsData ? 0 : -1});
            hasWildcard |= !fitsData;
            continue;
        }
        ElementPatch patch{i, numbers[i] == earlier[i] ? std::nullopt : std::optional(earlier[i])};
        for (std::size_t k = 0; k < places.size(); ++k) {
            const Factor& factor = data.factors[k];
            if (std::cmp_equal(places[k].axis, i)) {
                const Growth own{view_->node.inputs[0], factor.axis, data.size(factor.axis)};
                // An axis that holds more than the factor may also change with another open size.
                patch.growths.push_back(own.before == factor.before
                                            ? own
                                            : inputAxisOfSize(view_->node.graph, factor.before).value_or(own));
            }
        }
        if (setElement(1, patch) != wanted[i]) {
            fail("its target cannot be computed from the shape of its data");
        }
    }
}

void NodeMender::mendExpand() {
    const Trace& data = operand(0);
    const Sizes numbers = operand(1).after.numbers.value_or(Sizes());
    const auto axisAt = [&](std::size_t i) { return static_cast<std::int64_t>(i) + data.rank() - std::ssize(numbers); };
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (data.varies(axisAt(i)) && numbers[i] > 1 && numbers[i] == data.size(axisAt(i))) {
            setElement(1, {i, 1});
        } else if (data.size(axisAt(i)) > 1 && numbers[i] > 1 && numbers[i] != data.size(axisAt(i))) {
            patchAxis(0, {axisAt(i), data.size(axisAt(i))});
        }
    }
    offerToFollow(1, [&](std::size_t i) { return !data.varies(axisAt(i)) && data.size(axisAt(i)) <= 1; });
}

void NodeMender::mendSlice() {
    const Trace& data = operand(0);
    const std::optional<Sizes> starts = view_->numbers(1, "starts", {});
    const std::optional<Sizes> ends = view_->numbers(2, "ends", {});
    if (data.rank() < 0 || !starts || !ends) {
        return;
    }
    const std::optional<Sizes> axes = view_->axes(3, data.rank(), ends->size());
    const std::optional<Sizes> strides = view_->numbers(4, {}, Sizes(ends->size(), 1));
    if (!axes || !strides) {
        return;
    }
    for (std::size_t i = 0; i < ends->size(); ++i) {
        if (!data.varies(axes->at(i)) || strides->at(i) < 0 || (*ends)[i] != data.size((*axes)[i])) {
            continue;
        }
        if (!view_->has(2)) {
            fail("it ends at the old size, in an attribute: use convert-opset to 10 or later first");
        }
        setElement(2, {i, operand(2).after.dtype == DType::Int32 ? INT32_MAX : INT64_MAX});
        if (starts->at(i) + 1 == (*ends)[i]) {
            mending.doubts.emplace(node_, "it takes one element, which may mean the first, the last or all");
        }
    }
    offerToFollow(2, [&](std::size_t i) { return !data.varies(axes->at(i)) && starts->at(i) == 0; });
}

void NodeMender::mendResize() {
    const Trace& data = operand(0);
    const Trace& list = operand(3);
    if (data.rank() < 0 || !list.after.numbers || !list.before.numbers) {
        return;
    }
    const Sizes axes = view_->axes(SIZE_MAX, data.rank(), data.rank()).value_or(Sizes());
    for (std::size_t i = 0; i < list.after.numbers->size(); ++i) {
        const std::int64_t number = (*list.after.numbers)[i];
        const std::int64_t before = data.size(axes.at(i));
        if (!data.varies(axes[i]) || number != list.before.numbers->at(i)) {
            continue;
        }
        const Growth own{view_->node.inputs[0], axes[i], before};
        if (number == before && axes[i] < 2) {
            setElement(3, {i, number, {own}});
            continue;
        }
        const std::optional<Growth> input = inputAxisOfSize(view_->node.graph, number);
        const bool looksRelative = input || number % before == 0 || before % number == 0;
        const bool follows = (choose(2, false) == 0) == looksRelative;
        if (follows) {
            setElement(3, {i, number, {input.value_or(own)}});
        }
        mending.scalings.emplace(node_, follows ? fmt::format("is taken to scale by {}/{}, and not to give {} always",
                                                              number, before, number)
                                                : fmt::format("keeps a size of {}", number));
    }
}

void NodeMender::mendBroadcast(std::int64_t axesLeftOut) {
    for (std::size_t leader = 0; leader < view_->inputs.size(); ++leader) {
        for (const Factor& factor : operand(leader).factors) {
            const std::int64_t fromEnd = operand(leader).rank() - factor.axis;
            for (std::size_t slot = 0; fromEnd > axesLeftOut && slot < view_->inputs.size(); ++slot) {
                stretch(slot, operand(slot).rank() - fromEnd, leader, factor.axis, false);
            }
        }
    }
}

void NodeMender::mendConcat() {
    for (std::size_t leader = 0; leader < view_->inputs.size(); ++leader) {
        for (const Factor& factor : operand(leader).factors) {
            const bool isJoined = std::cmp_equal(factor.axis, view_->axis(operand(leader).rank(), 1));
            for (std::size_t slot = 0; !isJoined && slot < view_->inputs.size(); ++slot) {
                stretch(slot, factor.axis, leader, factor.axis, true);
            }
        }
    }
}

/// libonnx does not hold the lengths and the first states against the batch.
void NodeMender::mendRecurrence() {
    const std::int64_t batchAxis = view_->integer("layout", 0) == 0 ? 1 : 0;
    for (const std::size_t slot : {4, 5, 6}) {
        const std::int64_t axis = slot == 4 ? 0 : batchAxis;
        stretch(slot, axis, 0, batchAxis, true);
        if (operand(0).varies(batchAxis) && operand(slot).size(axis) > 0 &&
            (*view_->inputs[slot]->type.shape)[axis].size != operand(0).after.sizes->at(batchAxis)) {
            fail("its operand {} keeps the old batch", slot);
        }
    }
    if (operand(0).varies(2)) {
        fail("its weights fix the size of the last axis");
    }
    if (operand(0).varies(1 - batchAxis) && view_->has(4) && !operand(4).followsAxis && !operand(4).isData) {
        fail("its lengths are those of the old size");
    }
}

/// `mask[arange(batch), positions]`, with the indices folded into one constant.
void NodeMender::mendGatherND() {
    const std::int64_t before = operand(0).size(0);
    const Datum* stored = view_->has(1) ? constantOf(model, view_->node.inputs[1]) : nullptr;
    if (!stored || !stored->isTensor() || !operand(0).varies(0) || view_->integer("batch_dims", 0) != 0 ||
        operand(1).rank() < 2 || !operand(1).before.isComplete() || operand(1).size(0) != before) {
        return;
    }
    const Sizes indices = toInts(stored->tensor());
    const std::int64_t coordinates = stored->tensor().sizes.back();
    const std::int64_t perPosition = std::ssize(indices) / before;
    for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
        if (indices[i] != (i % coordinates == 0 ? i / perPosition : indices[i % perPosition])) {
            return;
        }
    }
    addAxisPatch(1, {0, before, Growth{view_->node.inputs[0], 0, before}, coordinates});
}

void NodeMender::mendGemm() {
    const std::int64_t rows = view_->integer("transA", 0) == 0 ? 0 : 1;
    if (operand(2).rank() == 2) {
        stretch(2, 0, 0, rows, false);
    }
    if (operand(0).varies(1 - rows) && operand(1).rank() == 2 && operand(1).factors.empty()) {
        fail("its second operand fixes the size that is summed over");
    }
}

} // namespace graphloupe::passes::dimension
