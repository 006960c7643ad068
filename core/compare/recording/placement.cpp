#include "core/compare/recording/placement.h"

#include "core/base/worker_service.h"
#include "core/compare/data_flow.h"
#include "core/compare/error_measures.h"
#include "core/ir/elements.h"
#include "core/ir/wire.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

namespace graphloupe {
namespace {

// Distances between Glimpses. A fault mostly leaves a tensor related to what it should be.
constexpr double relatedDistance = 0.5;
constexpr double roundingDistance = 1e-4;
// What a less plain reading has to gain.
constexpr double clearlyNearer = 0.8;
// Reshapes and casts give a tensor a few twins.
constexpr std::size_t mostLookalikes = 16;
// So many tensors in the order of the run show that the next is the run's next.
constexpr std::size_t convincingSequence = 2;

class Placer {
public:
    Placer(const RunValuesOf& run, const std::vector<RecordedTensor>& tensors, const std::vector<NameHint>& hints)
        : run_(run), model_(run.model), tensors_(tensors), hints_(hints), slots_(tensors.size(), none),
          isSpent_(tensors.size()) {
        std::vector<ValueId> values = model_[model_.entry].inputs;
        values.insert(values.end(), run.computed.begin(), run.computed.end());
        for (const ValueId value : values) {
            const std::optional<Tensor> tensor = asTensor(run.fetch(value).value_or(Datum()));
            if (tensor && !tensor->isMissing() && slotOf_.try_emplace(value, values_.size()).second) {
                byType_[{tensor->dtype, tensor->sizes}].push_back(values_.size());
                values_.push_back({value, tensor->dtype, tensor->sizes, Glimpse({value, Datum::ofTensor(*tensor)})});
            }
        }
    }

    Placements place() && {
        placeByName(NameHint::Strength::Given);
        placeByName(NameHint::Strength::Exact);
        placeByName(NameHint::Strength::Mangled);
        placeModuleTensors();
        placeByContent();
        placeGuesses();
        dropWhatHeals();
        placeByOrder();
        distrustLoneLayout();
        const DataFlow flow = dataFlowOf(model_, model_.entry, true);
        for (const DataFlow::Step& step : flow.steps) {
            for (const ValueId result : step.node&& step.carriesData ? step.results : std::vector<ValueId>()) {
                if (slotOf_.contains(result) && values_[slotOf_[result]].placement) {
                    values_[slotOf_[result]].placement->carriesData = true;
                }
            }
        }
        for (const RunValueSeen& value : values_) {
            if (value.placement) {
                result_.placed.push_back(*value.placement);
            }
        }
        return std::move(result_);
    }

private:
    static constexpr std::size_t none = SIZE_MAX;

    struct RunValueSeen {
        ValueId value;
        DType dtype;
        Sizes sizes;
        Glimpse glimpse;
        std::optional<Placement> placement;
    };
    using Glimpses = std::vector<std::pair<Reading, Glimpse>>;

    Glimpses glimpsesOf(std::size_t tensor, const RunValueSeen& like) const {
        Glimpses glimpses;
        for (const Reading& reading : readingsAs(tensors_[tensor], like.dtype, like.sizes)) {
            const bool isPlain = reading.layout == Reading::Layout::Same && like.sizes == tensors_[tensor].tensor.sizes;
            if (isPlain || !hints_[tensor].isOfModule) {
                glimpses.emplace_back(reading, Glimpse(reading.applyTo(tensors_[tensor], {})));
            }
        }
        return glimpses;
    }

    Placement nearestReading(std::size_t tensor, std::size_t slot, const Glimpses& glimpses, Evidence evidence) const {
        Placement best{tensor, values_[slot].value, evidence};
        for (const auto& [reading, glimpse] : glimpses) {
            const double distance = glimpse.distanceTo(values_[slot].glimpse);
            if (!best.reading || distance < clearlyNearer * best.distance) {
                best.reading = reading;
                best.distance = distance;
            }
        }
        return best;
    }

    Placement nearestReading(std::size_t tensor, std::size_t slot, Evidence evidence) const {
        return nearestReading(tensor, slot, glimpsesOf(tensor, values_[slot]), evidence);
    }

    /// One for each value of the run that the name may mean.
    std::vector<Placement> hinted(std::size_t tensor) const {
        std::vector<Placement> placements;
        for (const ValueId value : hints_[tensor].values) {
            if (const auto slot = slotOf_.find(value); slot != slotOf_.end()) {
                placements.push_back(nearestReading(tensor, slot->second, Evidence::Name));
            }
        }
        return placements;
    }

    bool isOpen(std::size_t tensor) const { return slots_[tensor] == none && !isSpent_[tensor]; }

    void take(const Placement& placement) {
        const std::size_t slot = slotOf_.at(placement.value);
        if (slots_[placement.tensor] == none && !values_[slot].placement) {
            values_[slot].placement = placement;
            slots_[placement.tensor] = slot;
        }
    }

    /// The nearest first. Among equals, a name wins, and then the earliest of the recording takes that of the run.
    void takeNearest(std::vector<Placement> placements) {
        std::ranges::sort(placements, {}, [&](const Placement& placement) {
            const bool isNamed = placement.evidence == Evidence::Name;
            return std::tuple(std::max(placement.distance * (isNamed ? relatedDistance : 1), roundingDistance),
                              !isNamed, placement.tensor, placement.distance, slotOf_.at(placement.value));
        });
        for (const Placement& placement : placements) {
            take(placement);
        }
    }

    void placeByName(NameHint::Strength strength) {
        std::vector<Placement> placements;
        for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
            if (hints_[tensor].strength != strength) {
                continue;
            }
            isSpent_[tensor] = true;
            const std::vector<Placement> named = hinted(tensor);
            const std::size_t before = placements.size();
            std::ranges::copy_if(named, std::back_inserter(placements),
                                 [](const Placement& placement) { return placement.reading.has_value(); });
            if (!named.empty() && placements.size() == before) {
                const RunValueSeen& value = values_[slotOf_.at(named[0].value)];
                const RecordedTensor& recorded = tensors_[tensor];
                if (strength >= NameHint::Strength::Exact && !recorded.isHeaderless &&
                    recorded.tensor.sizes != value.sizes && isFloat(recorded.tensor.dtype) == isFloat(value.dtype)) {
                    placements.push_back(named[0]);
                } else {
                    result_.misfits.emplace_back(tensor, Type::tensorOfSizes(value.dtype, value.sizes));
                }
            }
        }
        takeNearest(std::move(placements));
    }

    struct Proposals {
        std::vector<Placement> likely;
        /// For the tensors that then have no value yet.
        std::vector<Placement> equal;
        /// By slot: the least distance of the tensors that were recorded after the one at hand.
        std::vector<double> nearestLater;
        /// The slots that some scope suggests.
        std::set<std::size_t> named;
    };

    void placeModuleTensors() {
        Proposals proposals{.nearestLater = std::vector<double>(values_.size(), 1)};
        for (std::size_t tensor = tensors_.size(); tensor-- > 0;) {
            if (isOpen(tensor) && hints_[tensor].isOfModule) {
                proposeForModuleTensor(tensor, proposals);
            }
        }
        takeNearest(std::move(proposals.likely));
        takeNearest(std::move(proposals.equal));
        for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
            if (!hints_[tensor].isOfModule) {
                continue;
            }
            if (isOpen(tensor)) {
                placeAfterLastAgreement(tensor);
            }
            if (slots_[tensor] == none) {
                isSpent_[tensor] = true;
            } else {
                measureWhole(*values_[slots_[tensor]].placement);
            }
        }
    }

    /// A Glimpse may miss a fault in one channel, which would then seem to heal.
    void measureWhole(Placement& placement) const {
        const ErrorMeasures error = measureError(Datum::ofTensor(tensors_[placement.tensor].tensor),
                                                 run_.fetch(placement.value).value_or(Datum()), Tolerance());
        placement.distance = error.isExact() ? 0 : std::fmin(std::pow(10, -error.snr / 20), 1);
    }

    /// What its module's scope suggests is likely, however wrong its numbers are. So is the value that fits best, if it
    /// lies between that and the next module's. An earlier one would hide a fault in a step that should change nothing.
    void proposeForModuleTensor(std::size_t tensor, Proposals& proposals) const {
        // A convolution's name stays on the nodes that compute the result of the batch norm after it.
        const auto propose = [&](const Placement& placement) {
            const double rival = proposals.nearestLater[slotOf_.at(placement.value)];
            if (relatedDistance * placement.distance <= std::max(rival, roundingDistance)) {
                proposals.likely.push_back(placement);
            }
        };
        std::size_t firstNamed = none;
        for (const Placement& placement : hinted(tensor)) {
            if (placement.reading) {
                propose(placement);
                firstNamed = std::min(firstNamed, slotOf_.at(placement.value));
                proposals.named.insert(slotOf_.at(placement.value));
            }
        }
        const auto nextNamed = proposals.named.upper_bound(firstNamed);
        const std::size_t end = nextNamed == proposals.named.end() ? none : *nextNamed;
        std::vector<Placement> near = lookalikes(tensor);
        std::ranges::stable_sort(near, {}, &Placement::distance);
        near.resize(std::min(near.size(), mostLookalikes));
        for (const Placement& placement : near) {
            const std::size_t slot = slotOf_.at(placement.value);
            const bool isEqual = placement.distance < roundingDistance;
            const bool fitsBest = isEqual || clearlyNearer * placement.distance < near[0].distance;
            if (fitsBest && (firstNamed == none || (slot > firstNamed && slot < end))) {
                propose(placement);
            } else if (isEqual) {
                proposals.equal.push_back(placement);
            }
            proposals.nearestLater[slot] = std::min(proposals.nearestLater[slot], placement.distance);
        }
    }

    /// A fault may leave nothing to know a tensor by, not even its shape. It lies between its neighbours, though.
    void placeAfterLastAgreement(std::size_t tensor) {
        const auto own = slots_.begin() + static_cast<std::ptrdiff_t>(tensor);
        const auto before =
            std::find_if(std::reverse_iterator(own), slots_.rend(), [](std::size_t slot) { return slot != none; });
        if (before != slots_.rend() && values_[*before].placement->distance >= roundingDistance) {
            return;
        }
        const std::size_t first = before == slots_.rend() ? model_[model_.entry].inputs.size() : *before + 1;
        const auto after =
            std::find_if(own, slots_.end(), [&](std::size_t slot) { return slot != none && slot >= first; });
        const std::size_t end = after == slots_.end() ? values_.size() : *after;
        const Tensor& recorded = tensors_[tensor].tensor;
        const auto isLike = [&](std::size_t slot) {
            return slot >= first && slot < end && isFloat(values_[slot].dtype) == isFloat(recorded.dtype) &&
                   values_[slot].sizes.size() == recorded.sizes.size();
        };
        for (const Placement& placement : hinted(tensor)) {
            if (isLike(slotOf_.at(placement.value))) {
                take(placement);
            }
        }
        for (std::size_t slot = first; slot < end && isOpen(tensor); ++slot) {
            if (isLike(slot)) {
                takeIfItFits(tensor, slot, Evidence::Structure);
            }
        }
    }

    void placeByContent() {
        std::vector<Placement> placements;
        for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
            if (!isOpen(tensor)) {
                continue;
            }
            std::vector<Placement> near = lookalikes(tensor);
            std::ranges::stable_sort(near, {}, &Placement::distance);
            near.resize(std::min(near.size(), mostLookalikes));
            std::ranges::copy_if(hinted(tensor), std::back_inserter(near),
                                 [](const Placement& placement) { return placement.distance < relatedDistance; });
            placements.insert(placements.end(), near.begin(), near.end());
        }
        takeNearest(std::move(placements));
    }

    std::vector<Placement> lookalikes(std::size_t tensor) const {
        std::vector<Placement> found;
        for (const auto& [type, slots] : byType_) {
            const Glimpses glimpses = glimpsesOf(tensor, values_[slots[0]]);
            for (std::size_t i = 0; !glimpses.empty() && i < slots.size(); ++i) {
                if (!values_[slots[i]].placement && !values_[slots[i]].glimpse.isUniform()) {
                    const Placement placement = nearestReading(tensor, slots[i], glimpses, Evidence::Content);
                    if (placement.distance < relatedDistance) {
                        found.push_back(placement);
                    }
                }
            }
        }
        return found;
    }

    /// Where the content has borne out most of the guessed names, the rest are right too.
    void placeGuesses() {
        std::ptrdiff_t balance = 0;
        std::vector<Placement> open;
        for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
            if (isOpen(tensor)) {
                std::ranges::copy_if(hinted(tensor), std::back_inserter(open),
                                     [](const Placement& placement) { return placement.reading.has_value(); });
            } else if (!isSpent_[tensor] && !hints_[tensor].values.empty()) {
                balance += values_[slots_[tensor]].placement->evidence == Evidence::Name ? 1 : -1;
            }
        }
        if (balance > 0) {
            takeNearest(std::move(open));
        }
    }

    /// By tensor. A residual sum makes any fault small, so after what a module's scope suggests, the values must agree
    /// as well as they did before it.
    std::vector<double> distancesThatCountAsHealed() const {
        constexpr double growthOfRounding = 4;
        std::vector<double> distances(tensors_.size(), 1);
        double worstBefore = roundingDistance;
        for (const RunValueSeen& value : values_) {
            if (const std::optional<Placement>& placement = value.placement) {
                if (hints_[placement->tensor].isOfModule && placement->evidence == Evidence::Name) {
                    distances[placement->tensor] = growthOfRounding * worstBefore;
                }
                worstBefore = std::max(worstBefore, placement->distance);
            }
        }
        return distances;
    }

    /// A tool may dump what the model has no value for, such as a sum before its bias. If that resembles some value,
    /// all that follows still agrees far better.
    void dropWhatHeals() {
        constexpr double farBetter = 0.05;
        const std::vector<double> healed = distancesThatCountAsHealed();
        // Of the nearest placed values downstream.
        std::unordered_map<ValueId, double> worstAfter;
        for (auto value = values_.rbegin(); value != values_.rend(); ++value) {
            std::optional<double> worst;
            for (const Use use : model_[value->value].uses) {
                for (const ValueId next : use.node ? model_[use.node].outputs : std::vector<ValueId>()) {
                    if (const auto found = worstAfter.find(next); found != worstAfter.end()) {
                        worst = std::max(worst.value_or(0), found->second);
                    }
                }
            }
            std::optional<Placement>& placement = value->placement;
            if (placement && !isSpent_[placement->tensor] && worst && *worst < healed[placement->tensor] &&
                std::max(*worst, roundingDistance) < farBetter * placement->distance) {
                slots_[placement->tensor] = none;
                isSpent_[placement->tensor] = true;
                placement.reset();
            }
            if (placement || worst) {
                worstAfter[value->value] = placement ? placement->distance : *worst;
            }
        }
    }

    /// A fault may leave nothing to know a nameless tensor by, but a dump of every value has them in order.
    void placeByOrder() {
        const std::vector<ValueId> outputs = outputTensors(model_);
        if (tensors_.size() == 1 && outputs.size() == 1 && isOpen(0) && slotOf_.contains(outputs[0])) {
            takeIfItFits(0, slotOf_[outputs[0]], Evidence::Output);
        }
        const auto agrees = [&](ValueId output) {
            const auto slot = slotOf_.find(output);
            return slot != slotOf_.end() && values_[slot->second].placement &&
                   values_[slot->second].placement->distance < roundingDistance;
        };
        if (std::ranges::all_of(outputs, agrees)) {
            return;
        }
        std::size_t sequence = 0;
        for (std::size_t tensor = 1; tensor < tensors_.size(); ++tensor) {
            const std::size_t next = slots_[tensor - 1] == none ? none : slots_[tensor - 1] + 1;
            if (isOpen(tensor) && next < values_.size() && sequence >= std::min(tensor - 1, convincingSequence)) {
                takeIfItFits(tensor, next, Evidence::Structure);
            }
            sequence = next != none && slots_[tensor] == next ? sequence + 1 : 0;
        }
    }

    void takeIfItFits(std::size_t tensor, std::size_t slot, Evidence evidence) {
        if (const Placement placement = nearestReading(tensor, slot, evidence); placement.reading) {
            take(placement);
        }
    }

    /// One tensor in another layout, among others that could be and are not, was transposed by a fault.
    void distrustLoneLayout() {
        std::vector<Placement*> moved;
        bool hasOthers = false;
        for (RunValueSeen& value : values_) {
            if (value.placement && value.placement->reading && model_[value.value].producer) {
                if (value.placement->reading->layout != Reading::Layout::Same) {
                    moved.push_back(&*value.placement);
                } else {
                    hasOthers |= value.sizes.size() > 2;
                }
            }
        }
        if (moved.size() == 1 && hasOthers && tensors_[moved[0]->tensor].tensor.sizes == moved[0]->reading->sizes) {
            moved[0]->reading->layout = Reading::Layout::Same;
        }
    }

    const RunValuesOf& run_;
    const Model& model_;
    const std::vector<RecordedTensor>& tensors_;
    const std::vector<NameHint>& hints_;
    /// The inputs, and then the results in the order of the run.
    std::vector<RunValueSeen> values_;
    std::unordered_map<ValueId, std::size_t> slotOf_;
    std::map<std::pair<DType, Sizes>, std::vector<std::size_t>> byType_;
    /// By tensor: where in `values_` it was placed, and whether it may not be placed by its content.
    std::vector<std::size_t> slots_;
    std::vector<bool> isSpent_;
    Placements result_;
};

} // namespace

Placements placeTensors(const ComparedModel& model, const std::vector<RecordedTensor>& tensors,
                        const std::vector<NameHint>& hints, Progress& progress) {
    // Other back ends may give only the outputs.
    const std::string backEnd = model.recording ? model.backEnd : "";
    const std::string request = encode(*model.model, model.setup, backEnd, tensors, hints);
    return WireReader(askWorker(placementService, request, progress)).next<Placements>();
}

std::string servePlacement(std::string_view request, const ProviderFactory& providers) {
    WireReader reader(request);
    const Snapshot model = std::make_shared<const Model>(reader.next<Model>());
    const auto setup = reader.next<RunSetup>();
    const BackEndRun run = backEndFor(*model, reader.next<std::string>()).run({model, setup, providers});
    const auto tensors = reader.next<std::vector<RecordedTensor>>();
    const auto hints = reader.next<std::vector<NameHint>>();
    Placements placements = Placer(run.values, tensors, hints).place();
    placements.outcome = run.outcome;
    return encode(placements);
}

} // namespace graphloupe
