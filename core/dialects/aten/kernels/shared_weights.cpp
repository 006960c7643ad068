#include "core/dialects/aten/kernels/shared_weights.h"

#include "core/dialects/aten/kernels/live_value.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/run/map_tensors.h"

namespace graphloupe::libtorch {

RunValue SharedWeights::adopt(const Model& model, ValueId constant) {
    if (storages_.empty()) {
        fill(model);
    }
    return makeLive(toIValue(inOriginalLayout(model[constant]), model[constant].type, [&](const Tensor& tensor) {
        const std::optional<TensorLayout> layout = layoutOf(tensor);
        return layout && layout->group != 0 ? views_.emplace_back(viewOf(storages_.at(layout->group), *layout))
                                            : toTorch(tensor);
    }));
}

void SharedWeights::forget() {
    for (const at::Tensor& view : views_) {
        markAsChanged(view);
    }
    views_.clear();
    storages_.clear();
}

// All at once, since a weight may be written to before the run first reads another.
void SharedWeights::fill(const Model& model) {
    std::vector<Datum> weights;
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (model.contains(id) && model[id].constant && weightNoteOf(model[id]).isLinked) {
            const Datum& weight = *model[id].constant;
            // An edited one comes last, to overwrite what the others hold of it.
            const bool isEdited = weight.isTensor() && !layoutOf(weight.tensor());
            weights.insert(isEdited ? weights.end() : weights.begin(), inOriginalLayout(model[id]));
        }
    }
    for (const Datum& weight : weights) {
        mapTensors(weight, [&](const Tensor& tensor) {
            if (const std::optional<TensorLayout> layout = layoutOf(tensor); layout && layout->group != 0) {
                if (!storages_.contains(layout->group)) {
                    storages_.emplace(layout->group, makeStorage(*layout));
                }
                copyElements(viewOf(storages_.at(layout->group), *layout), toTorch(tensor.loaded()));
            }
            return tensor;
        });
    }
}

} // namespace graphloupe::libtorch
