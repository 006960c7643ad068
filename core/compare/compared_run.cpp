#include "core/compare/compared_run.h"

#include "core/compare/tensor_pieces.h"
#include "core/ir/dialect.h"

#include <ranges>

namespace graphloupe {
namespace {

// Of a side's memory budget, for each run beyond its first.
constexpr std::uint64_t sharesOfBudget = 4;

bool hasQuantizedNodes(const Model& model) {
    const NumberRules* rules = model.dialect().numberRules();
    for (NodeId node{0}; rules && node.index < model.nodeLimit(); ++node.index) {
        if (model.contains(node) && rules->isQuantized(model[node])) {
            return true;
        }
    }
    return false;
}

DType narrowestFloatIn(const RunValuesOf& values) {
    std::vector<DType> dtypes = values.dtypes;
    if (dtypes.empty()) {
        for (const ValueId value : values.computed) {
            std::ranges::transform(realTensorsIn(values.fetch(value).value_or(Datum())), std::back_inserter(dtypes),
                                   &Tensor::dtype);
        }
    }
    for (ValueId id{0}; id.index < values.model.valueLimit(); ++id.index) {
        if (values.model.contains(id)) {
            const Value& value = values.model[id];
            dtypes.push_back(value.constant && value.constant->isTensor() ? value.constant->tensor().dtype
                                                                          : value.type.dtype);
        }
    }
    std::erase_if(dtypes, std::not_fn(isNarrowFloat));
    return dtypes.empty() ? DType::Unknown
                          : std::ranges::max(dtypes, {}, [](DType dtype) { return precisionOf(dtype).relativeStep; });
}

} // namespace

ComparedRun::ComparedRun(const NumericRequest::Side& side, ProviderFactory providers)
    : side_(side), providers_(std::move(providers)), model_(std::make_shared<const Model>(side.model)),
      backEnd_(backEndFor(*model_, side.backEnd)), forms_(numberForms(*model_)),
      run_(backEnd_.run({model_, side.setup, providers_, side.stopBefore})), numbers_(run_.values, forms_),
      hasCodes_(hasQuantizedNodes(*model_)), narrowFloat_(narrowestFloatIn(run_.values)) {}

std::vector<Datum> ComparedRun::inputs() const {
    const auto given = std::views::values(side_.setup.inputs);
    return {given.begin(), given.end()};
}

bool ComparedRun::isCoarserThan(const ComparedRun& other) const {
    return std::pair(hasCodes_, precisionOf(narrowFloat_).relativeStep) >
           std::pair(other.hasCodes_, precisionOf(other.narrowFloat_).relativeStep);
}

const RunNumbers& Experiment::run(StandIns standIns) {
    numbers_.reset();
    if (run_ && run_->again) {
        const auto again = run_->again;
        run_.emplace(again(std::move(standIns)));
    } else {
        RunSetup setup = side_.side_.setup;
        setup.memory = std::max<std::uint64_t>(memoryBudget(setup) / sharesOfBudget, 1);
        const BackEnd& backEnd = side_.backEnd_.canIsolate ? side_.backEnd_ : allBackEnds().front();
        run_.emplace(backEnd.run({side_.model_, setup, side_.providers_, side_.side_.stopBefore, std::move(standIns)}));
    }
    return numbers_.emplace(run_->values, side_.forms_);
}

} // namespace graphloupe
