#include "core/compare/recorded_side.h"

#include "core/base/error.h"
#include "core/ir/slice_reader.h"

namespace graphloupe {
namespace {

template <typename Element>
Partners<Element> ownPartners(const Model& model, std::uint32_t limit) {
    Partners<Element> partners(limit, limit);
    for (Id<Element> id{0}; id.index < limit; ++id.index) {
        if (model.contains(id)) {
            partners.join(id, id);
        }
    }
    return partners;
}

} // namespace

Datum datumOf(const RecordedValue& recorded) {
    if (recorded.axes.empty()) {
        return recorded.stored;
    }
    const Tensor stored = recorded.stored.tensor().loaded();
    return Datum::ofTensor(gatherSlice(stored, permutedSlice(stored.sizes, recorded.axes)));
}

TensorSlice permutedSlice(const Sizes& sizes, const std::vector<std::int64_t>& axes) {
    const TensorSlice whole = TensorSlice::whole(sizes);
    TensorSlice permuted = whole;
    std::ranges::transform(axes, permuted.axes.begin(), [&](std::int64_t axis) { return whole.axes.at(axis); });
    return permuted;
}

Matching matchSides(const ComparedModel& a, const ComparedModel& b, Progress& progress) {
    if (!a.recording && !b.recording) {
        return matchModels(*a.model, *b.model, progress);
    }
    const Model& model = *a.model;
    return {ownPartners<Graph>(model, model.graphLimit()), ownPartners<Node>(model, model.nodeLimit()),
            ownPartners<Value>(model, model.valueLimit()), std::vector(model.nodeLimit(), Evidence::Name)};
}

void accountForRecording(const ComparedModel& a, const ComparedModel& b, NumericComparison& comparison) {
    comparison.recording = b.recording ? b.recording : a.recording;
    if (!comparison.recording) {
        if (a.backEnd == recordedBackEnd().name || b.backEnd == recordedBackEnd().name) {
            fail("recorded tensors cannot be chosen as a back end: give their file or folder in place of a model");
        }
        return;
    }
    std::unordered_map<ValueId, Evidence> evidence;
    for (const RecordingAccount::Entry& entry : comparison.recording->entries) {
        evidence[entry.value] = entry.evidence;
    }
    // A value that was not recorded may look like one that was.
    std::erase_if(comparison.pairs,
                  [](const ValuePair& pair) { return pair.a != pair.b && pair.evidence != Evidence::User; });
    for (ValuePair& pair : comparison.pairs) {
        if (const auto found = evidence.find(pair.b); found != evidence.end() && pair.evidence != Evidence::User) {
            pair.evidence = found->second;
        }
    }
    // The recorded outputs are among the pairs, in the model's own shapes where they have those.
    std::erase_if(comparison.outputs, [](const OutputFinding& finding) {
        return finding.kind != OutputFinding::Kind::NothingShown || finding.output.empty();
    });
}

} // namespace graphloupe
