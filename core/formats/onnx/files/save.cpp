#include "core/formats/onnx/files/save.h"

#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/formats/data_file.h"
#include "core/formats/onnx/binary.h"
#include "core/formats/onnx/model_encoder.h"
#include "core/formats/onnx/text/differences.h"
#include "core/formats/onnx/text/printer.h"
#include "core/formats/stored_tensors.h"

#include <onnx/onnx_pb.h>

#include <set>

namespace graphloupe::onnx_format {
namespace {

namespace fs = std::filesystem;

/// Protobuf's limit, less room for the headers of the weights.
constexpr double messageLimit = INT_MAX - (1 << 20);

/// A tensor whose message is still without its data.
struct Weight {
    Tensor tensor;
    onnx::TensorProto* proto;
};

std::vector<Weight> encodeWithoutWeights(const Model& model, onnx::ModelProto& proto, Progress& progress) {
    std::vector<Weight> weights;
    const auto defer = [&](const Tensor& tensor, onnx::TensorProto& message) {
        // A reference to data that is missing stays as it is: the file may yet turn up.
        if (tensor.isMissing()) {
            return isExternal(tensor);
        }
        if (!isExternal(tensor) && storedByteCount(tensor) <= smallTensorBytes) {
            return false;
        }
        weights.push_back({tensor, &message});
        return true;
    };
    encodeModel(model, proto, defer, progress);
    return weights;
}

double totalBytes(std::span<const Weight> weights) {
    return std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(), [](const Weight& weight) {
        return static_cast<double>(storedByteCount(weight.tensor));
    });
}

/// Whether the message already names the very bytes, as when a model is saved over itself.
bool isInPlace(const Weight& weight, const Model& model, const fs::path& path) {
    const auto* stored = std::get_if<FileData>(&weight.tensor.storage);
    std::error_code error;
    return isExternal(weight.tensor) && stored && stored->file->isCurrent() &&
           fs::equivalent(path, model.path, error) &&
           fs::equivalent(fs::absolute(path).parent_path() / externalEntry(*weight.proto, "location"),
                          stored->file->path(), error);
}

/// Gives the offset of each.
std::vector<std::uint64_t> writeExternal(std::span<const Weight> weights, DataFile& data, Progress& progress) {
    const double total = totalBytes(weights);
    double done = 0;
    std::vector<std::uint64_t> offsets;
    for (const Weight& weight : weights) {
        offsets.push_back(data.append(weight.tensor, progress));
        progress.report(done += static_cast<double>(storedByteCount(weight.tensor)), total);
    }
    return offsets;
}

void writeBinary(const onnx::ModelProto& proto, std::span<const Weight> weights, const ByteSink& sink,
                 Progress& progress) {
    BlobTable blobs;
    for (const Weight& weight : weights) {
        storeAsBlob(weight.tensor, *weight.proto, blobs);
    }
    writeWithBlobs(serializeMessage(proto), routesToWeights(), blobs, sink, progress);
}

void writeText(const onnx::ModelProto& proto, std::span<const Weight> weights, Format format, const ByteSink& sink,
               Progress& progress) {
    for (const Weight& weight : weights) {
        progress.throwIfCancelled();
        storeInline(weight.tensor, *weight.proto);
    }
    printModel(proto, format, [&](std::string_view bytes) {
        progress.throwIfCancelled();
        sink(bytes);
    });
}

/// Moves out of `weights` those that go into a data file: all of them, where the model would be too large otherwise.
std::vector<Weight> takeExternal(std::vector<Weight>& weights, const onnx::ModelProto& proto) {
    auto first = std::ranges::stable_partition(weights, std::not_fn(isExternal), &Weight::tensor).begin();
    if (totalBytes({weights.begin(), first}) + static_cast<double>(proto.ByteSizeLong()) > messageLimit) {
        first = weights.begin();
    }
    std::vector<Weight> external(first, weights.end());
    weights.erase(first, weights.end());
    return external;
}

bool isSparse(const Datum& datum) {
    return datum.isTensor() && std::holds_alternative<SparseData>(datum.tensor().storage);
}

/// The textual syntax has no sparse tensors.
Model fittedTo(Format format, Model model) {
    for (const GraphId graph : format == formatNamed("onnx-syntax") ? model.graphs() : std::vector<GraphId>()) {
        for (const ValueId value : model[graph].constants) {
            if (isSparse(*model[value].constant)) {
                model.edit(value).constant = Datum::ofTensor(model[value].constant->tensor().loaded());
            }
        }
        for (const NodeId node : model[graph].nodes) {
            if (const Datum* sparse = model[node].attribute("sparse_value"); sparse && isSparse(*sparse)) {
                model.edit(node).attributes = {{"value", Datum::ofTensor(sparse->tensor().loaded())}};
            }
        }
    }
    return model;
}

/// Prints the model without its large weights and reads it back, so that no loss can go unlisted.
std::vector<std::string> lossesInText(const Model& model, Format format) {
    onnx::ModelProto before;
    onnx::ModelProto after;
    std::string text;
    try {
        encodeWithoutWeights(fittedTo(format, model), before, Progress::unwatched());
        printModel(before, format, [&](std::string_view bytes) { text += bytes; });
        encodeWithoutWeights(readModelFromMemory(std::move(text)), after, Progress::unwatched());
    } catch (const Error& error) {
        return {fmt::format("{} cannot hold this model: {}.", formatInfo(format).title, error.what())};
    }
    return describeDifferences(before, after, format);
}

std::string tensorCount(std::size_t count) {
    return fmt::format("{} tensor{}", count, count == 1 ? "" : "s");
}

} // namespace

std::vector<fs::path> save(const Model& model, const SaveTarget& target, Format format, Progress& progress) {
    onnx::ModelProto proto;
    std::vector<Weight> weights = encodeWithoutWeights(fittedTo(format, model), proto, progress);
    const std::vector<Weight> external = takeExternal(weights, proto);
    const auto writeModel = [&](AtomicFile& file) {
        const ByteSink sink = [&](std::string_view bytes) { file.write(bytes); };
        if (format == formatNamed("onnx")) {
            writeBinary(proto, weights, sink, progress);
        } else {
            writeText(proto, weights, format, sink, progress);
        }
    };
    if (std::ranges::all_of(external, [&](const Weight& weight) { return isInPlace(weight, model, target.path); })) {
        AtomicFile file(target.path);
        writeModel(file);
        file.commit();
        std::set<fs::path> kept;
        for (const Weight& weight : external) {
            kept.insert(std::get<FileData>(weight.tensor.storage).file->path());
        }
        return {kept.begin(), kept.end()};
    }
    DataFile data(target);
    const std::vector<std::uint64_t> offsets = writeExternal(external, data, progress);
    return data.commitWith(
        [&](const std::string& location, AtomicFile& file) {
            for (std::size_t i = 0; i < external.size(); ++i) {
                storeAsExternal(*external[i].proto, location, offsets[i], storedByteCount(external[i].tensor));
            }
            writeModel(file);
        },
        progress);
}

std::vector<std::string> lossesOnSave(const Model& model, Format format) {
    std::vector<std::string> losses =
        format == formatNamed("onnx") ? std::vector<std::string>() : lossesInText(model, format);
    std::size_t missing = 0;
    std::size_t sparse = 0;
    forEachTensor(model, [&](const Tensor& tensor, NodeId, ValueId) {
        missing += tensor.isMissing() ? 1 : 0;
        sparse += std::holds_alternative<SparseData>(tensor.storage) ? 1 : 0;
    });
    if (missing > 0) {
        losses.push_back(
            fmt::format("The data of {} is missing, so only the reference to it is saved.", tensorCount(missing)));
    }
    if (sparse > 0 && format == formatNamed("onnx-syntax")) {
        losses.push_back(
            fmt::format("ONNX textual syntax has no sparse form, so {} will be dense.", tensorCount(sparse)));
    }
    return losses;
}

} // namespace graphloupe::onnx_format
