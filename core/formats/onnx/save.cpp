#include "core/formats/onnx/save.h"

#include "core/formats/data_file.h"
#include "core/formats/onnx/binary.h"
#include "core/formats/onnx/model_encoder.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/error.h"
#include "core/ir/text.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

namespace fs = std::filesystem;

/// Protobuf's limit, less room for the headers of the weights.
constexpr std::uint64_t messageLimit = INT_MAX - (1 << 20);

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

void writeExternal(std::span<const Weight> weights, DataFile& data, Progress& progress) {
    const double total = totalBytes(weights);
    double done = 0;
    for (const Weight& weight : weights) {
        const std::uint64_t length = storedByteCount(weight.tensor);
        storeAsExternal(*weight.proto, data.location(), data.append(weight.tensor, progress), length);
        progress.report(done += static_cast<double>(length), total);
    }
}

void writeBinary(const onnx::ModelProto& proto, std::span<const Weight> weights, const ByteSink& sink,
                 Progress& progress) {
    BlobTable blobs;
    for (const Weight& weight : weights) {
        storeAsBlob(weight.tensor, *weight.proto, blobs);
    }
    if (proto.ByteSizeLong() > INT_MAX) {
        fail("the model has over 2 GiB apart from its weights, which is more than ONNX can hold");
    }
    writeWithBlobs(proto.SerializeAsString(), routesToWeights(), blobs, sink, progress);
}

} // namespace

void save(const Model& model, const fs::path& path, Format, Progress& progress) {
    onnx::ModelProto proto;
    std::vector<Weight> inlined = encodeWithoutWeights(model, proto, progress);
    const auto wereExternal =
        std::ranges::stable_partition(inlined, [](const Weight& w) { return !isExternal(w.tensor); });
    const bool fits = totalBytes({inlined.begin(), wereExternal.begin()}) + static_cast<double>(proto.ByteSizeLong()) <=
                      static_cast<double>(messageLimit);
    const auto firstExternal = fits ? wereExternal.begin() : inlined.begin();
    const std::vector<Weight> external(firstExternal, inlined.end());
    inlined.erase(firstExternal, inlined.end());

    std::error_code error;
    const bool replaces = fs::exists(path, error);
    AtomicFile file(path);
    std::optional<DataFile> data;
    if (!std::ranges::all_of(external, [&](const Weight& weight) { return isInPlace(weight, model, path); })) {
        writeExternal(external, data.emplace(path), progress);
    }
    writeBinary(proto, inlined, [&](std::string_view bytes) { file.write(bytes); }, progress);
    if (data) {
        data->commitWith(file);
    } else {
        file.commit();
    }
    if (replaces) {
        removeUnusedDataFiles(path);
    }
}

std::vector<std::string> lossesOnSave(const Model& model, Format) {
    std::vector<std::string> losses;
    std::size_t missing = 0;
    forEachTensor(model, [&](const Tensor& tensor, NodeId, ValueId) { missing += tensor.isMissing() ? 1 : 0; });
    if (missing > 0) {
        losses.push_back(fmt::format("The data of {} {} is missing, so only the reference to it is saved.", missing,
                                     missing == 1 ? "tensor" : "tensors"));
    }
    return losses;
}

} // namespace graphloupe::onnx_format
