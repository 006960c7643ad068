#include "core/dialects/aten/rules/sharing.h"

#include "core/base/text.h"
#include "core/dialects/aten/rules/overlap.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/schemas/running_statistics.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/lower/frontend.h"
#include "core/lower/graph_writer.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace graphloupe::aten {
namespace {

using Sharing = Operator::Sharing;
using Overlap = Storage::Overlap;

/// They may give an input, or a view of one, though their schemas do not say so.
constexpr std::string_view secretlySharing =
    "alpha_dropout as_tensor atleast_1d atleast_2d atleast_3d broadcast_tensors cartesian_prod conj_physical dropout "
    "einsum feature_alpha_dropout feature_dropout meshgrid prim::data sum_to_size _grad_sum_to_size to_dense type_as "
    "unsafe_chunk unsafe_split unsafe_split_with_sizes _unsafe_view";

constexpr std::string_view alwaysContiguous = "addmm amax amin bmm embedding empty eye full layer_norm linear mean mm "
                                              "new_empty new_full new_ones new_zeros ones rand randn sum tensor zeros";

/// Their results are contiguous where all their inputs are.
constexpr std::string_view keepingOrder =
    "__and__ __or__ __xor__ _to_copy abs add addcmul cat ceil clamp clamp_max clamp_min clone cos cumsum div "
    "empty_like eq exp flip floor full_like gather ge gelu gt index_select le leaky_relu log log_softmax logical_and "
    "logical_not logical_or lt masked_fill matmul maximum minimum mul ne neg ones_like pow reciprocal relu repeat "
    "round rsqrt rsub sigmoid silu sin softmax sqrt stack sub tanh to torch.copy.to_tensor type_as where "
    "zeros_like";

/// In every overload of `to`, the last flag is `copy`.
Operand copyFlagOf(const Operator& op, const Operands& operands) {
    const auto backwards = operands | std::views::reverse;
    const auto flag = std::ranges::find_if(
        backwards, [](const Operand& operand) { return operand.isNumber() && operand.dtype() == DType::Bool; });
    return op.name == "to" && flag != backwards.end() ? *flag : boolean(false);
}

/// In place, PyTorch lets these write to a tensor whose elements repeat. All others raise an exception.
bool writesSomeElements(std::string_view name) {
    return std::ranges::any_of(std::array{"index", "masked", "scatter", "put", "tri", "diagonal"},
                               [&](std::string_view part) { return name.find(part) != name.npos; });
}

Overlap overlapOf(std::string_view name) {
    if (name.find("strided") != name.npos || name == "unfold") {
        return Overlap::Windows;
    }
    const bool repeats = name.starts_with("expand") || name.find("broadcast") != name.npos || name == "meshgrid";
    return repeats ? Overlap::Repeats : Overlap::None;
}

/// Whether constant sizes and strides give each element a place of its own.
bool areApart(const Operand& sizes, const Operand& strides) {
    if (!sizes.isConstant() || !strides.isConstant() || sizes.asInts().size() != strides.asInts().size()) {
        return false;
    }
    std::multimap<std::int64_t, std::int64_t> sizesByStride;
    for (const std::int64_t size : sizes.asInts()) {
        sizesByStride.emplace(strides.asInts()[sizesByStride.size()], size);
    }
    double last = 0;
    for (const auto& [stride, size] : sizesByStride) {
        if (size > 1 && double(stride) <= last) {
            return false;
        }
        last += double(stride) * double(size - 1);
    }
    return true;
}

Operand areAllEqual(Builder& builder, const Operand& first, const Operand& second) {
    const Operand differs = cast(builder, builder.op("Not", {builder.op("Equal", {first, second})}), DType::Int64);
    return builder.op("Equal", {builder.op("Size", {builder.op("NonZero", {differs})}), integer(0)});
}

Operand flatFirst(Builder& builder, const Operand& flat) {
    return slice(builder, flat, integer(0), integer(0), integer(1));
}

/// Whether positions follow each other without a gap: the tensor that lies there is contiguous.
Operand areConsecutive(Builder& builder, const Operand& positions) {
    const Operand flat = reshape(builder, positions, integers({-1}));
    const Operand offsets = builder.op("Sub", {flat, range(builder, builder.op("Size", {flat}))});
    return areAllEqual(builder, offsets, flatFirst(builder, offsets));
}

/// Whether the positions have one stride along each axis: a view can lie there.
Operand areStrided(Builder& builder, const Operand& positions) {
    Operand holds = builder.tensor(boolean(true));
    for (std::int64_t axis = 0; axis < positions.knownRank(); ++axis) {
        const Operand gaps = builder.op("Sub", {slice(builder, positions, integer(axis), integer(1), {}),
                                                slice(builder, positions, integer(axis), {}, integer(-1))});
        const Operand flat = reshape(builder, gaps, integers({-1}));
        holds = builder.op("And", {holds, areAllEqual(builder, flat, flatFirst(builder, flat))});
    }
    return holds;
}

bool allAreContiguous(const Storage& storage, const Operands& held) {
    return std::ranges::all_of(held, [&](const Operand& each) {
        if (storage.holds(each, Storage::Kind::Tensor)) {
            return storage[storage.elementsOf(each)].layout.isContiguous;
        }
        if (!storage.holds(each, Storage::Kind::Container)) {
            return true;
        }
        const Operand& content = storage.contentOf(*each.object());
        return content.hasItems() && allAreContiguous(storage, content.items());
    });
}

} // namespace

Application::Application(Walk& walk, NodeId node, const Operands& inputs, const Operands& operands)
    : walk_(walk), storage_(walk.storage), node_(node), op_(walk.operatorAt(node)), inputs_(inputs),
      operands_(operands) {
    const TorchAliasing* aliasing = torchAliasingOf(walk.model, node);
    // libtorch marks a normalisation as writing or aliasing for its running statistics. Its results are new.
    if (!aliasing || (runningStatisticsOf(walk.model[node]) &&
                      !torchName(walk.model[node].op).overload.value_or("").ends_with("out"))) {
        return;
    }
    const auto isGiven = [&](std::size_t slot) { return slot < inputs.size() && inputs[slot].object(); };
    if (std::ranges::any_of(aliasing->written, [&](std::size_t slot) { return isGiven(slot) && slot != op_.target; })) {
        fail("an overload that writes to an argument, such as `out`, has no rule");
    }
    std::ranges::copy_if(aliasing->shared, std::back_inserter(sharedSlots_), isGiven);
}

const Storage::Entry& Application::base() const {
    return storage_[storage_.elementsOf(inputs_[0])];
}

Operands Application::hold(const Operand& result) const {
    const std::vector<ValueId>& outputs = walk_.model[node_].outputs;
    if (op_.target && *op_.target < inputs_.size()) {
        overwrite(inputs_[*op_.target], walk_.asDeclared(result, outputs.empty() ? ValueId() : outputs[0]));
        return Operands(outputs.size(), inputs_[*op_.target]);
    }
    const bool isSpread = walk_.spreads(node_, result);
    Operands results = walk_.resultsOf(node_, result);
    for (std::size_t index = 0; index < results.size(); ++index) {
        const bool isOfSequence = isSpread && isSequence(result) && !inputsThatMayBeShared().empty();
        results[index] = isOfSequence ? holdPerhapsShared(results[index], {}, inputsThatMayBeShared())
                                      : holdOutput(results[index], index, isSpread ? Path{index} : Path());
    }
    updateRunningStatistics();
    return results;
}

Operand Application::holdOutput(const Operand& result, std::size_t output, const Path& path) const {
    const Node& node = walk_.model[node_];
    const Type declared = walk_.declaredType(node.outputs[output]);
    if (result.isNumber()) {
        return result;
    }
    if (const Datum* name = op_.name == "prim::GetAttr" ? node.attribute("name") : nullptr) {
        return storage_.add(result, declared, {.owner = Storage::Owner::Model, .name = name->text()});
    }
    const bool isChunk = op_.name == "prim::ConstantChunk";
    if (!inputs_.empty() && storage_.holds(inputs_[0], Storage::Kind::Tensor)) {
        if (op_.sharing == Sharing::Same) {
            return op_.name == "contiguous" ? holdContiguous(result) : holdConverted(result);
        }
        if (op_.sharing == Sharing::Reshaped || op_.sharing == Sharing::View || isChunk) {
            return holdViews(result, path);
        }
    }
    const Operands sources = inputsThatMayBeShared();
    return sources.empty() ? holdNew(result, declared) : holdPerhapsShared(result, declared, sources);
}

Operands Application::inputsThatMayBeShared() const {
    if (isAmong(op_.name, secretlySharing)) {
        return inputs_;
    }
    Operands sources;
    std::ranges::transform(sharedSlots_, std::back_inserter(sources), [&](std::size_t slot) { return inputs_[slot]; });
    return sources;
}

bool Application::asksForOtherFormat() const {
    if (!isAmong(op_.name, "clone contiguous empty to _to_copy") && !op_.name.ends_with("_like")) {
        return false;
    }
    const std::optional<std::size_t> slot = torchArgumentSlot(walk_.model, node_, "memory_format");
    const Operand format = slot && *slot < operands_.size() ? operands_[*slot] : Operand();
    // 0 is `contiguous_format`, and 1 `preserve_format`.
    return !format.isNone() && !isExactly(format, 0) && !isExactly(format, 1);
}

Operand Application::holdNew(const Operand& result, const Type& declared) const {
    if (op_.name.ends_with("empty_strided")) {
        const std::size_t sizes = op_.name.starts_with("new_") ? 1 : 0;
        const bool isApart = operands_.size() > sizes + 1 && areApart(operands_[sizes], operands_[sizes + 1]);
        return storage_.add(result, declared, {.layout = {.overlap = isApart ? Overlap::None : Overlap::Windows}});
    }
    const bool isInOrder = result.rank().value_or(2) < 2 || isAmong(op_.name, alwaysContiguous) ||
                           (isAmong(op_.name, keepingOrder) && allAreContiguous(storage_, inputs_));
    return storage_.add(result, declared, {.layout = {.isContiguous = isInOrder && !asksForOtherFormat()}});
}

Operand Application::holdPerhapsShared(const Operand& result, const Type& declared, const Operands& sources) const {
    Storage::Provenance provenance = storage_.provenanceOf(sources);
    provenance.layout.overlap = std::max(provenance.layout.overlap, overlapOf(op_.name));
    return storage_.add(result, declared, provenance);
}

Operand Application::holdConverted(const Operand& result) const {
    if (isAmong(op_.name, "detach alias prim::data")) {
        return storage_.addTensor(storage_.elementsOf(inputs_[0]));
    }
    const Operand& before = operands_[0];
    const Operand copies = copyFlagOf(op_, operands_);
    const bool changesDType =
        result.dtype() != before.dtype() && result.dtype() != DType::Unknown && before.dtype() != DType::Unknown;
    if (changesDType || isExactly(copies, 1)) {
        return holdNew(result, {});
    }
    const bool isItself = result == before && copies.isConstant() && !asksForOtherFormat();
    return isItself ? inputs_[0] : holdPerhapsShared(result, {}, {inputs_[0]});
}

Operand Application::holdContiguous(const Operand& result) const {
    if (asksForOtherFormat()) {
        return holdPerhapsShared(result, {}, {inputs_[0]});
    }
    if (base().layout.isContiguous) {
        return inputs_[0];
    }
    const Id source = storage_.elementsOf(inputs_[0]);
    const Storage::Layout layout{.isContiguous = true};
    const auto isContiguous = [&walk = walk_, source] {
        return areConsecutive(walk.builder, walk.storage.positionsInAnchor(source));
    };
    const Id elements =
        storage_[storage_.anchorOf(source)].layout.isContiguous
            ? storage_.addChoice(result, layout, {source, storage_.addMemory(result, layout)}, isContiguous)
            : storage_.addMemory(result, layout, base().origins);
    return storage_.addTensor(elements, storage_[*inputs_[0].object()].origins);
}

Operand Application::holdViews(const Operand& result, const Path& path) const {
    if (result.hasItems()) {
        Operands items = result.items();
        for (std::size_t index = 0; index < items.size(); ++index) {
            Path longer = path;
            longer.push_back(index);
            items[index] = holdViews(items[index], longer);
        }
        return storage_.addObject(Storage::Kind::Container, {Operand::list(std::move(items))});
    }
    if (isSequence(result) || result.dtype() != operands_[0].dtype()) {
        return holdPerhapsShared(result, {}, {inputs_[0]});
    }
    const bool mayCopy = op_.name.starts_with("reshape") || op_.name == "flatten" || op_.name == "ravel";
    // With nothing to do, these give the very tensor.
    const bool mayBeItself = isAmong(op_.name, "flatten atleast_1d atleast_2d atleast_3d real") &&
                             (!result.rank() || !operands_[0].rank() || result.rank() == operands_[0].rank());
    return storage_.addTensor(mayCopy ? addViewOrCopy(result) : addView(result, path),
                              mayBeItself ? storage_[*inputs_[0].object()].origins : Storage::Ids());
}

/// Whether the view is a run of its base's first axis.
bool Application::takesRows() const {
    const auto isAt = [&](std::size_t slot, double number) {
        return slot < operands_.size() && isExactly(operands_[slot], number);
    };
    return (isAmong(op_.name, "select narrow unbind") && isAt(1, 0)) ||
           (op_.name == "slice" && isAt(1, 0) && isAt(4, 1)) ||
           (isAmong(op_.name, "split split_with_sizes chunk") && isAt(2, 0));
}

Storage::Id Application::addView(const Operand& result, const Path& path) const {
    const Id source = storage_.elementsOf(inputs_[0]);
    if (result == operands_[0]) {
        return source;
    }
    const bool keepsAll = op_.sharing == Sharing::Reshaped;
    const Storage::Layout layout{result.rank() == 0 || (base().layout.isContiguous && (keepsAll || takesRows())),
                                 std::max(base().layout.overlap, overlapOf(op_.name))};
    auto derive = [&walk = walk_, node = node_, rule = op_.rule, operands = operands_, path](const Operand& tensor) {
        Operands arguments = operands;
        arguments[0] = tensor;
        Operand view = rule->apply(walk.builder, walk.model, node, std::move(arguments));
        for (const std::size_t index : path) {
            view = view.items().at(index);
        }
        return view;
    };
    return storage_.addView(
        result, layout, source, keepsAll,
        {op_.name, operands_[0], {operands_.begin() + 1, operands_.end()}, path, std::move(derive)});
}

// `reshape` gives a view wherever strides can describe one. Whether they can depends on the sizes.
Storage::Id Application::addViewOrCopy(const Operand& result) const {
    const bool needsContiguous = op_.name == "ravel";
    if (base().layout.isContiguous || (operands_[0].rank().value_or(2) < 2 && !needsContiguous)) {
        return addView(result, {});
    }
    const Storage::Layout layout{.overlap = base().layout.overlap};
    if (!storage_[storage_.anchorOf(storage_.elementsOf(inputs_[0]))].layout.isContiguous || !result.rank() ||
        needsContiguous) {
        return storage_.addMemory(result, layout, base().origins);
    }
    const Id view = addView(result, {});
    if (storage_[view].kind != Storage::Kind::View) {
        return view;
    }
    return storage_.addChoice(
        result, layout, {view, storage_.addMemory(result, {.isContiguous = true})},
        [&walk = walk_, view] { return areStrided(walk.builder, walk.storage.positionsInAnchor(view)); });
}

void Application::overwrite(const Operand& target, const Operand& result) const {
    const std::string writer = lower::nodeText(walk_.model, node_);
    const Id elements = storage_.elementsOf(target);
    if (op_.sharing == Sharing::Reshaped || op_.sharing == Sharing::View) {
        return storage_.change(*target.object(), Operand::reference(addView(result, {})), writer);
    }
    const Operand& before = operands_[*op_.target];
    if (op_.sharing == Sharing::Same && result == before) {
        return;
    }
    if (isAmong(op_.name, "resize resize_as")) {
        // It keeps its memory where that is large enough.
        const Id resized = storage_.addMemory(result, {.isContiguous = !asksForOtherFormat()}, base().origins);
        return storage_.change(*target.object(), Operand::reference(resized), writer);
    }
    if (op_.name == "set" || (result.rank() && before.rank() && result.rank() != before.rank())) {
        fail("it changes the shape of a tensor in place, in a way that cannot be followed");
    }
    // Only between a view and its anchor is it known which elements lie in one place.
    const Overlap overlap = storage_[elements].layout.overlap;
    const Id anchor = storage_.anchorOf(elements);
    const bool isPart = !storage_[elements].isWhole && storage_[anchor].layout.overlap != Overlap::None;
    if (overlap == Overlap::Windows || (overlap == Overlap::Repeats && (isPart || writesSomeElements(op_.name)))) {
        fail("it writes to a tensor in which several elements may share their memory; write to a clone() instead");
    }
    refuseOverlappingSources(elements);
    storage_.write(elements, cast(walk_.builder, result, before.dtype()), writer);
}

// PyTorch's kernel would read what it has just written, in an order of its own.
void Application::refuseOverlappingSources(Id target) const {
    if (op_.name == "fill") {
        // It takes its value first.
        return;
    }
    const bool readsElsewhere = writesSomeElements(op_.name) || isAmong(op_.name, "addmm addbmm baddbmm addmv addr");
    for (std::size_t slot = 0; slot < inputs_.size(); ++slot) {
        if (slot == op_.target || !storage_.holds(inputs_[slot], Storage::Kind::Tensor)) {
            continue;
        }
        const Intersection shared = intersectionOf(storage_, target, storage_.elementsOf(inputs_[slot]));
        if (shared == Intersection::Unknown || (shared == Intersection::NoneOrAll && readsElsewhere)) {
            fail("it may write to elements that it also reads, and PyTorch's result then depends on the order of its "
                 "kernel; read from a clone() instead");
        }
    }
}

void Application::updateRunningStatistics() const {
    const std::optional<RunningStatistics> slots = runningStatisticsOf(walk_.model[node_]);
    const Operand trains = !slots ? boolean(false) : slots->training ? operands_[*slots->training] : boolean(true);
    if (!slots || isExactly(trains, 0)) {
        return;
    }
    const std::string writer = lower::nodeText(walk_.model, node_);
    for (const std::size_t slot : {slots->mean, slots->variance}) {
        if (!storage_.holds(inputs_[slot], Storage::Kind::Tensor)) {
            continue;
        }
        const Id elements = storage_.elementsOf(inputs_[slot]);
        if (storage_.mayBelongTo(elements, Storage::Owner::Model)) {
            // A run in training does not read them, so the outputs are right in later runs too.
            storage_.putInDoubt(elements, fmt::format("it needs running statistics that {} has updated", writer));
            walk_.builder.writer().note(
                Severity::Warning,
                fmt::format("{} is in training mode; the export does not update its running statistics", writer));
            continue;
        }
        const auto updated = [&] {
            return walk_.call("updated_statistic", {operands_[slot], operands_[0], operands_[slots->momentum],
                                                    boolean(slot == slots->variance), boolean(slots->arePerInstance)});
        };
        storage_.write(elements, choose(walk_.builder, trains, updated, [&] { return operands_[slot]; }), writer);
    }
}

} // namespace graphloupe::aten
