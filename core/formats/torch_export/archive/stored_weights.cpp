#include "core/formats/torch_export/archive/stored_weights.h"

#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/formats/tensor_files/torch_save.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/ir/dialect.h"

#include <nlohmann/json.hpp>

#include <unordered_set>

namespace graphloupe::fx {
namespace {

Sizes fixedSizesIn(const Json& sizes) {
    Sizes numbers;
    for (const Json& size : sizes) {
        numbers.push_back(size.at("as_int"));
    }
    return numbers;
}

Datum plainTensorOrMissing(const Datum& saved, const Type& declared) {
    const bool isWrapped = saved.is(Datum::Kind::Object);
    return isWrapped ? missingWeight(declared, fmt::format("it is a {}, which only Python can compute with",
                                                           printable(saved.text())))
                     : saved;
}

class WeightReader {
public:
    explicit WeightReader(const Package& package) : package_(package), views_(package.byteCount()) {}

    StoredWeight read(const WeightFolder& folder, const Json& entry) {
        StoredWeight weight{.folder = &folder, .entry = entry.dump()};
        const Json& meta = optionalMember(entry, "tensor_meta");
        if (meta.empty()) {
            weight.datum = Datum::ofObject("torch.ScriptObject", {}, {});
            return weight;
        }
        const Type declared = TypeReader().tensorType(meta);
        const std::string record = folder.path(entry.at("path_name").get<std::string>());
        try {
            if (entry.at("use_pickle")) {
                weight.datum = plainTensorOrMissing(readTorchSave(package_.contents(record)), declared);
            } else {
                readRaw(weight, record, meta, declared.dtype);
            }
        } catch (const Error& error) {
            weight.datum = missingWeight(declared, error.what());
        }
        return weight;
    }

private:
    void readRaw(StoredWeight& weight, const std::string& record, const Json& meta, DType dtype) {
        // A compressed one is unpacked just once, however many weights lie in it.
        auto storage = storages_.find(record);
        if (storage == storages_.end()) {
            storage = storages_.emplace(record, package_.contents(record)).first;
        }
        const TensorLayout layout{dtype, fixedSizesIn(meta.at("sizes")), fixedSizesIn(meta.at("strides")),
                                  meta.at("storage_offset").at("as_int"), storage->second.size()};
        if (meta.at("layout") != enumeratorNamed("strided")->storedCode) {
            fail("it is not a dense tensor");
        }
        if (layout.storageSize == 0 && elementCount(layout.sizes) > 0) {
            fail("the archive has none of its numbers: it was exported with meta or fake tensors");
        }
        Tensor tensor = views_.view(storage->second, dtype, layout.offset, layout.sizes, layout.strides);
        if (tensor.elementCount() > 0) {
            tensor.residue = layout.strides == rowMajorStrides(layout.sizes) ? "" : residueOf(layout);
            weight.record = record;
            weight.layout = layout;
        }
        weight.datum = Datum::ofTensor(std::move(tensor));
    }

    const Package& package_;
    StridedReader views_;
    std::map<std::string, ByteRange> storages_;
};

std::optional<ByteRange> findPickle(const Package& package, const WeightFolder& folder, const std::string& program) {
    if (!package.hasOldLayout()) {
        return package.find(folder.picklePath(program));
    }
    // At first it was misnamed.
    const std::optional<ByteRange> pickle = package.find(fmt::format("{}.pt", folder.oldRecord));
    return pickle ? pickle : package.find(fmt::format("{}.json", folder.oldRecord));
}

using ValueSet = std::unordered_set<ValueId>;

/// The values whose memory these may be, themselves too. An input of a nested graph may be any of its owner's.
ValueSet withBases(const Model& model, std::vector<ValueId> pending) {
    ValueSet bases;
    while (!pending.empty()) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (!id || !bases.insert(id).second) {
            continue;
        }
        const Value& value = model[id];
        if (value.producer) {
            const std::vector<ValueId>& operands = model[value.producer].inputs;
            for (const std::size_t slot : model.dialect().effectsOf(model, value.producer).shared) {
                pending.push_back(slot < operands.size() ? operands[slot] : ValueId());
            }
        } else if (const NodeId owner = model[value.graph].owner; owner && value.role == Value::Role::Input) {
            pending.insert(pending.end(), model[owner].inputs.begin(), model[owner].inputs.end());
        }
    }
    return bases;
}

struct MemoryUses {
    ValueSet written;
    /// Through an operator that goes by strides and offsets.
    ValueSet addressed;
};

MemoryUses memoryUsesOf(const Model& model) {
    std::vector<ValueId> written;
    std::vector<ValueId> addressed;
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        const std::vector<ValueId>& operands = model[id].inputs;
        for (const std::size_t slot : model.dialect().effectsOf(model, id).written) {
            written.push_back(slot < operands.size() ? operands[slot] : ValueId());
        }
        if (model[id].op.starts_with("aten.as_strided") && !operands.empty()) {
            addressed.push_back(operands[0]);
        }
    }
    return {withBases(model, std::move(written)), withBases(model, std::move(addressed))};
}

} // namespace

const WeightFolder& folderOf(InputKind kind) {
    return weightFolders[kind == InputKind::Parameter || kind == InputKind::Buffer ? 0 : 1];
}

Sizes rowMajorStrides(const Sizes& sizes) {
    Sizes strides(sizes.size(), 1);
    for (std::size_t axis = sizes.size(); axis > 1; --axis) {
        strides[axis - 2] = elementCount(std::array{strides[axis - 1], std::max<std::int64_t>(sizes[axis - 1], 1)});
    }
    return strides;
}

StoredWeights readStoredWeights(const Package& package, const std::string& program) {
    if (const auto order = package.find("byteorder"); order && order->readAll().view() == "big") {
        fail("its weights are big-endian, which Graphloupe does not read");
    }
    StoredWeights weights;
    WeightReader reader(package);
    for (const WeightFolder& folder : weightFolders) {
        if (const std::optional<ByteRange> pickle = findPickle(package, folder, program)) {
            const Datum saved = pickle->size() > 0 ? readTorchSave(*pickle) : Datum::ofDict({}, {});
            for (std::size_t index = 0; index < saved.keys().size(); ++index) {
                weights[saved.keys()[index].text()] = {&folder, saved.items()[index]};
            }
        } else if (const std::optional<ByteRange> config = package.find(folder.configPath(program))) {
            const Json listed = parseJson(config->readAll().view());
            for (const auto& [target, entry] : listed.at("config").items()) {
                weights[target] = reader.read(folder, entry);
            }
        }
    }
    return weights;
}

void noteWeightMemory(Model& model, const Package& package, const StoredWeights& weights) {
    const MemoryUses uses = memoryUsesOf(model);
    std::map<std::string, std::vector<std::pair<ValueId, const StoredWeight*>>> byRecord;
    for (const ValueId id : model[model.entry].constants) {
        const auto stored = weights.find(valueNoteOf(model[id]).target);
        if (stored != weights.end() && !stored->second.record.empty()) {
            byRecord[stored->second.record].emplace_back(id, &stored->second);
        }
    }
    std::uint32_t groups = 0;
    for (const auto& [record, sharers] : byRecord) {
        const auto isWritten = [&](const auto& sharer) { return uses.written.contains(sharer.first); };
        const auto isUsed = [&](const auto& sharer) { return !model[sharer.first].uses.empty(); };
        const bool isLinked = std::ranges::count_if(sharers, isUsed) > 1 && std::ranges::any_of(sharers, isWritten);
        groups += isLinked ? 1 : 0;
        for (const auto& [id, stored] : sharers) {
            Tensor tensor = stored->datum.tensor();
            const bool showsStorage = uses.addressed.contains(id) &&
                                      (!tensor.residue.empty() || tensor.byteCount() != stored->layout.storageSize);
            if (isLinked || showsStorage) {
                TensorLayout layout = stored->layout;
                layout.group = isLinked ? groups : 0;
                layout.storage = showsStorage ? package.contents(record).readAll().view() : "";
                tensor.residue = residueOf(layout);
                model.edit(id).constant = Datum::ofTensor(tensor);
            }
            addWeightNote(model.edit(id), {.mustStay = isLinked || showsStorage,
                                           .sharesMemory = sharers.size() > 1,
                                           .isLinked = isLinked,
                                           .needsItsMemory = isLinked || showsStorage,
                                           .layout = tensor.residue});
        }
    }
}

} // namespace graphloupe::fx
