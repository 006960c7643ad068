#include "core/dialects/aten/kernels/weight_notes.h"

#include "core/analysis/effects.h"
#include "core/base/text.h"
#include "core/dialects/aten/kernels/tensor_layout.h"
#include "core/ir/dialect.h"

namespace graphloupe::libtorch {
namespace {

/// They reach the storage around their first operand.
constexpr std::string_view storageReaders =
    "aten::as_strided aten::as_strided_ aten::as_strided_copy aten::as_strided_scatter aten::_reshape_alias "
    "aten::resize_ aten::resize_as_ aten::storage_offset";
constexpr std::string_view strideReaders = "aten::stride aten::is_contiguous";

struct StorageFacts {
    /// Distinct tensors in it.
    std::set<const void*> tensors;
    /// How often the constants of each method hold it.
    std::map<GraphId, int> holders;
    /// The methods that write to it, and none for code that is not shown.
    std::set<GraphId> writers;
    bool isReadWhole = false;
    bool hasStridesRead = false;
    std::uint32_t group = 0;

    bool isHeldTwice() const {
        return std::ranges::any_of(holders, [](const auto& method) { return method.second > 1; });
    }
};

/// Each as often as it is held.
std::vector<at::Tensor> tensorsIn(const IValue& value) {
    std::vector<at::Tensor> tensors;
    std::unordered_set<const void*> containers;
    value.visit([&](const IValue& item) {
        if (item.isTensor()) {
            if (isStrided(item.toTensor())) {
                tensors.push_back(item.toTensor());
            }
            return true;
        }
        const bool isContainer = item.isList() || item.isTuple() || item.isGenericDict() || item.isObject();
        return !isContainer || item.isCustomClass() || !containers.insert(item.internalToPointer()).second;
    });
    return tensors;
}

bool isWholeStorage(const at::Tensor& tensor) {
    return tensor.is_non_overlapping_and_dense() && tensor.nbytes() == tensor.storage().nbytes();
}

struct WrittenValues {
    std::vector<ValueId> targets;
    /// What is put into a list, a dict or an object, from where any code may write to it.
    std::vector<ValueId> stored;
};

WrittenValues valuesWrittenIn(const Model& model) {
    WrittenValues written;
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        const std::vector<ValueId>& inputs = model[id].inputs;
        for (const std::size_t slot : model.dialect().effectsOf(model, id).written) {
            if (slot >= inputs.size()) {
                continue;
            }
            written.targets.push_back(inputs[slot]);
            if (slot == 0 && !model[inputs[0]].type.isTensor()) {
                written.stored.insert(written.stored.end(), inputs.begin() + 1, inputs.end());
            }
        }
    }
    return written;
}

std::vector<ValueId> firstOperandsOf(const Model& model, std::string_view operators) {
    std::vector<ValueId> operands;
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        if (!model[id].inputs.empty() && isAmong(model[id].op, operators)) {
            operands.push_back(model[id].inputs[0]);
        }
    }
    return operands;
}

class WeightSurvey {
public:
    WeightSurvey(Archive& archive, const FlatArchive& shown, const FlatArchive& hidden) : archive_(archive) {
        for (const at::Tensor& tensor : tensorsIn(archive.module()._ivalue())) {
            factsOf(tensor).tensors.insert(tensor.unsafeGetTensorImpl());
        }
        for (const auto& [id, held] : shown.held) {
            for (const at::Tensor& tensor : tensorsIn(held)) {
                ++factsOf(tensor).holders[shown.model[id].graph];
            }
        }
        mark(shown, firstOperandsOf(shown.model, storageReaders), [](auto& facts, auto) { facts.isReadWhole = true; });
        mark(shown, firstOperandsOf(shown.model, strideReaders),
             [](auto& facts, auto) { facts.hasStridesRead = true; });
        for (const FlatArchive* flat : {&shown, &hidden}) {
            const WrittenValues written = valuesWrittenIn(flat->model);
            mark(*flat, written.stored, [](StorageFacts& facts, GraphId) { facts.writers.emplace(); });
            mark(*flat, written.targets, [&](StorageFacts& facts, GraphId method) {
                facts.writers.insert(flat->isHidden ? GraphId() : method);
            });
        }
    }

    void addNote(Model& model, ValueId id, const IValue& held) {
        WeightNote note;
        note.mustStay = !held.isTensor() && changingContainers_.contains(addressOf(held));
        bool needsStorage = false;
        for (const at::Tensor& tensor : tensorsIn(held)) {
            StorageFacts& facts = factsOf(tensor);
            const GraphId method = model[id].graph;
            const bool isWritten = !facts.writers.empty();
            if (isWritten && facts.group == 0 && (facts.tensors.size() > 1 || facts.isHeldTwice())) {
                facts.group = ++groups_;
            }
            const bool isLookedAt = facts.isReadWhole || facts.hasStridesRead;
            const bool showsItsStorage = facts.isReadWhole && !isWholeStorage(tensor);
            note.mustStay |= (isWritten && !facts.writers.contains(method)) || facts.group != 0 || isLookedAt;
            note.sharesMemory |= facts.tensors.size() > 1;
            note.isLinked |= facts.group != 0;
            note.needsItsMemory |= (isWritten && facts.holders[method] > 1) || showsItsStorage ||
                                   (isLookedAt && !hasDefaultStrides(tensor));
            needsStorage |= showsItsStorage;
        }
        // Whether a tensor still has this residue also tells whether it was edited.
        if (note.isLinked || note.sharesMemory || needsStorage) {
            model.edit(id).constant = toDatum(held, [this](const at::Tensor& tensor) { return withStorage(tensor); });
        }
        if (const Datum& datum = *model[id].constant; datum.isTensor() && layoutOf(datum.tensor())) {
            note.layout = datum.tensor().residue;
        }
        addWeightNote(model.edit(id), note);
    }

private:
    static const void* addressOf(const IValue& value) {
        return value.isPtrType() ? value.internalToPointer() : nullptr;
    }

    StorageFacts& factsOf(const at::Tensor& tensor) { return storages_[tensor.storage().unsafeGetStorageImpl()]; }

    /// Of the constants that the values may be views or items of.
    void mark(const FlatArchive& flat, std::vector<ValueId> values,
              const std::function<void(StorageFacts&, GraphId)>& note) {
        ValueSet bases;
        addBases(flat.model, std::move(values), bases);
        for (const ValueId base : bases) {
            const auto held = flat.held.find(base);
            if (held == flat.held.end()) {
                continue;
            }
            for (const at::Tensor& tensor : tensorsIn(held->second)) {
                note(factsOf(tensor), flat.model[base].graph);
            }
            if (held->second.isList() || held->second.isGenericDict()) {
                changingContainers_.insert(addressOf(held->second));
            }
        }
    }

    Tensor withStorage(const at::Tensor& tensor) {
        Tensor result = archive_.read(tensor).tensor();
        if (!isStrided(tensor)) {
            return result;
        }
        TensorLayout layout = layoutOf(tensor);
        layout.group = factsOf(tensor).group;
        if (factsOf(tensor).isReadWhole) {
            layout.storage.assign(static_cast<const char*>(tensor.storage().data()), layout.storageSize);
        }
        result.residue = residueOf(layout);
        return result;
    }

    const Archive& archive_;
    std::unordered_map<const void*, StorageFacts> storages_;
    std::unordered_set<const void*> changingContainers_;
    std::uint32_t groups_ = 0;
};

} // namespace

void addWeightNotes(Archive& archive, FlatArchive& shown, const FlatArchive& hidden) {
    WeightSurvey survey(archive, shown, hidden);
    for (const auto& [id, held] : shown.held) {
        survey.addNote(shown.model, id, held);
    }
}

} // namespace graphloupe::libtorch
