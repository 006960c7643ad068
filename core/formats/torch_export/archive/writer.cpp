#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/formats/spool.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/formats/torch_export/archive/archive.h"
#include "core/formats/torch_export/archive/graph_writer.h"
#include "core/formats/torch_export/archive/program_writer.h"
#include "core/formats/torch_export/archive/stored_weights.h"
#include "core/formats/zip_writer.h"
#include "core/ir/dialect.h"

#include <nlohmann/json.hpp>

#include <numeric>

namespace graphloupe::fx {
namespace {

/// The archive that a model was read from, as it is there. Empty for a model from text.
struct SourceArchive {
    explicit SourceArchive(const Model& edited) {
        if (edited.format != formatNamed(archiveFormatName) || !edited.file) {
            return;
        }
        package = Package::open({edited.file});
        model = readArchive({edited.file}, {.dumpIndex = edited.dumpIndex}, Progress::unwatched()).value();
        model.path = edited.path;
        name = model[model.entry].name;
        for (const ValueId id : model[model.entry].constants) {
            weights[valueNoteOf(model[id]).target] = *model[id].constant;
        }
    }

    bool holdsUnchanged(const Value& weight) const {
        const auto found = weights.find(valueNoteOf(weight).target);
        if (found == weights.end() || !found->second.isTensor() || !weight.constant->isTensor()) {
            return found != weights.end() && found->second == *weight.constant;
        }
        // Those that are still in the file need not be read.
        const Tensor& now = weight.constant->tensor();
        const auto* here = std::get_if<FileData>(&now.storage);
        const auto* there = std::get_if<FileData>(&found->second.tensor().storage);
        const bool isInPlace = here && there && here->file == there->file && here->offset == there->offset;
        return now.type() == found->second.type() && (isInPlace || found->second == *weight.constant);
    }

    std::optional<Package> package;
    Model model;
    std::string name = "model";
    std::map<std::string, Datum> weights;
};

bool isUnedited(const Model& model, const SourceArchive& source) {
    const auto bytesOf = [](const Model& each) {
        WireWriter wire;
        wire(each);
        return wire.take();
    };
    return source.package && bytesOf(model) == bytesOf(source.model);
}

ByteRange elementsOf(const Tensor& tensor) {
    const auto* stored = std::get_if<FileData>(&tensor.storage);
    return stored ? ByteRange(ByteSource{stored->file}).part(stored->offset, tensor.byteCount())
                  : ByteRange(tensor.loaded().bytes());
}

/// The program's views of a weight rely on its strides, so it keeps those that are just an order of its axes.
std::pair<ByteRange, Sizes> inMemoryOrder(const Value& weight) {
    Tensor tensor = weight.constant->tensor();
    tensor.residue = layoutOf(tensor) ? tensor.residue : weightNoteOf(weight).layout;
    const Sizes plainStrides = rowMajorStrides(tensor.sizes);
    const std::optional<TensorLayout> layout = layoutOf(tensor);
    if (!layout) {
        return {elementsOf(tensor), plainStrides};
    }
    std::vector<std::size_t> axes(tensor.sizes.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::stable_sort(axes, std::greater(), [&](std::size_t axis) { return layout->strides[axis]; });
    Sizes sizes;
    Sizes steps;
    for (const std::size_t axis : axes) {
        sizes.push_back(tensor.sizes[axis]);
        steps.push_back(plainStrides[axis]);
    }
    Sizes strides(axes.size());
    for (std::size_t position = 0; const std::int64_t stride : rowMajorStrides(sizes)) {
        strides[axes[position++]] = stride;
    }
    return {elementsOf(StridedReader(tensor.byteCount()).view(elementsOf(tensor), tensor.dtype, 0, sizes, steps)),
            strides};
}

class ArchiveWriter {
public:
    ArchiveWriter(const Model& model, const SourceArchive& source)
        : model_(model), source_(source), signature_(signatureOf(model)) {
        if (source.package) {
            stored_ = readStoredWeights(*source.package, source.name);
            keepOtherRecords();
        }
        for (const auto& [record, text] : {std::pair("archive_format", "pt2"),
                                           {"archive_version", "0"},
                                           {".data/version", "6\n"},
                                           {"byteorder", "little"}}) {
            records_.try_emplace(record, Bytes::fromString(text));
        }
    }

    void write(const std::filesystem::path& path, Progress& progress) {
        const Json original = source_.package ? source_.package->program(source_.name) : Json();
        put(programRecord(source_.name), writeProgram(model_, signature_, source_.model, original));
        const bool keepsSamples = takesSameInputs(model_, source_.model) && takesSameInputTypes(model_, source_.model);
        const auto samples = keepsSamples ? source_.package->sampleInputs(source_.name) : std::nullopt;
        records_.insert_or_assign(samplesRecord(source_.name), samples.value_or(Bytes()));
        for (const WeightFolder& folder : weightFolders) {
            put(folder.configPath(source_.name), {{"config", listWeights(folder)}});
        }
        std::vector<ZipEntry> entries;
        for (const auto& [record, contents] : records_) {
            entries.push_back({"archive/" + record, contents});
        }
        writeZip(path, entries, progress);
    }

private:
    void put(const std::string& record, const Json& json) {
        records_.insert_or_assign(record, Bytes::fromString(jsonText(json, -1)));
    }

    /// Other programs, extra files and compiled code. This program's own weights come back as they are listed.
    void keepOtherRecords() {
        constexpr std::string_view oldExtras = "extra_files/";
        const Package& package = *source_.package;
        for (const std::string& record : package.records()) {
            if (!package.hasOldLayout()) {
                records_.emplace(record, package.contents(record));
            } else if (record.starts_with(oldExtras)) {
                records_.emplace("extra/" + record.substr(oldExtras.size()), package.contents(record));
            }
        }
        for (const WeightFolder& folder : weightFolders) {
            records_.erase(folder.picklePath(source_.name));
        }
        for (const auto& [target, weight] : stored_) {
            // Another program might lie in the same records.
            if (!weight.entry.empty() && source_.model.dumps.empty()) {
                records_.erase(recordOf(weight));
            }
        }
    }

    static std::string recordOf(const StoredWeight& weight) {
        return weight.folder->path(parseJson(weight.entry).at("path_name").get<std::string>());
    }

    Json keptEntry(const StoredWeight& weight) {
        records_.emplace(recordOf(weight), source_.package->contents(recordOf(weight)));
        return parseJson(weight.entry);
    }

    Json newEntry(const WeightFolder& folder, const Value& weight, bool isParameter) {
        if (!weight.constant->isTensor() || weight.constant->tensor().isMissing()) {
            fail("an archive needs the numbers of the weight '{}', which the model does not have",
                 printable(weight.name));
        }
        if (weightNoteOf(weight).needsItsMemory) {
            fail("cannot change the weight '{}', since the program reaches other weights through its memory",
                 printable(weight.name));
        }
        std::string name;
        do {
            name = fmt::format("{}{}", folder.recordPrefix, nextRecord_++);
        } while (records_.contains(folder.path(name)) || (source_.package && source_.package->find(folder.path(name))));
        const Tensor& tensor = weight.constant->tensor();
        const auto [elements, strides] = inMemoryOrder(weight);
        records_.emplace(folder.path(name), elements);
        Json meta = plainTensorMeta(tensor.dtype, tensor.sizes, strides);
        meta["requires_grad"] = isParameter && isFloat(tensor.dtype);
        return {{"path_name", name}, {"is_param", isParameter}, {"use_pickle", false}, {"tensor_meta", meta}};
    }

    Json listWeights(const WeightFolder& folder) {
        Json listed = Json::object();
        // What the graph never took stays in the state.
        for (const auto& [target, weight] : stored_) {
            if (weight.folder == &folder && !source_.weights.contains(target)) {
                listed[target] = weight.entry.empty()
                                     ? newEntry(folder, {.name = target, .constant = weight.datum}, false)
                                     : keptEntry(weight);
            }
        }
        for (const auto& [id, note] : signature_.inputs) {
            if (note.kind == InputKind::User || &folderOf(note.kind) != &folder) {
                continue;
            }
            const auto stored = stored_.find(valueNoteOf(model_[id]).target);
            const bool isKept = stored != stored_.end() && !stored->second.entry.empty() &&
                                stored->second.folder == &folder && source_.holdsUnchanged(model_[id]);
            listed[note.target] =
                isKept ? keptEntry(stored->second) : newEntry(folder, model_[id], note.kind == InputKind::Parameter);
        }
        return listed;
    }

    const Model& model_;
    const SourceArchive& source_;
    Signature signature_;
    StoredWeights stored_;
    std::map<std::string, ByteRange> records_;
    std::size_t nextRecord_ = 0;
};

} // namespace

void saveArchive(const Model& model, const std::filesystem::path& path, Progress& progress) {
    const SourceArchive source(model);
    if (isUnedited(model, source)) {
        return saveCopy(*model.file, path, progress);
    }
    try {
        Model complete = model;
        model.dialect().completeTypes(complete, progress);
        complete = withClosedGraphs(std::move(complete));
        ArchiveWriter(complete, source).write(path, progress);
    } catch (const Json::exception& error) {
        fail("cannot write {}: the source does not fit PyTorch's schema: {}", path.string(), printable(error.what()));
    }
}

std::vector<std::string> archiveLosses(const Model& model) {
    const SourceArchive source(model);
    if (isUnedited(model, source)) {
        return {};
    }
    Losses losses;
    addCommonLosses(model, losses);
    for (const ValueId id : model[model.entry].constants) {
        if (weightNoteOf(model[id]).sharesMemory && !source.holdsUnchanged(model[id])) {
            losses.add("A changed weight no longer shares its memory, so those tied to it stay as they were",
                       model[id].name);
        }
    }
    std::vector<std::string> sentences = losses.sentences();
    if (!source.package) {
        return sentences;
    }
    if (!takesSameInputs(model, source.model)) {
        sentences.emplace_back(
            "The program takes its inputs one by one and by position, and has no sample inputs or guards.");
    } else if (!takesSameInputTypes(model, source.model)) {
        sentences.emplace_back("The sample inputs and guards are left out, since they are for inputs of other types.");
    }
    if (!givesAsManyOutputs(model, source.model)) {
        sentences.emplace_back("The program gives its outputs as one flat tuple, or a single one as it is.");
    }
    if (source.package->hasOldLayout()) {
        sentences.emplace_back("The archive gets the layout of PyTorch 2.9, which earlier versions do not load.");
    }
    return sentences;
}

} // namespace graphloupe::fx
