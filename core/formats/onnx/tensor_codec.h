#pragma once

#include "core/formats/external_data.h"
#include "core/formats/onnx/proto.h"
#include "core/formats/protobuf_blobs.h"

namespace onnx {
class SparseTensorProto;
}

namespace graphloupe::onnx_format {

/// Turns messages into tensors, and leaves in each message only what went into the residue.
class TensorDecoder {
public:
    explicit TensorDecoder(std::filesystem::path modelPath = {}, const BlobTable* blobs = nullptr,
                           std::span<const Tensor> heldBack = {})
        : files_(std::move(modelPath)), blobs_(blobs), heldBack_(heldBack) {}

    Tensor decode(onnx::TensorProto& proto);
    Tensor decode(onnx::SparseTensorProto& proto);
    std::size_t blobsFound() const { return blobsFound_; }

private:
    void takeBytes(std::string bytes, Tensor& tensor);
    void findExternal(const onnx::TensorProto& proto, Tensor& tensor);

    ExternalFiles files_;
    const BlobTable* blobs_;
    std::span<const Tensor> heldBack_;
    std::size_t blobsFound_ = 0;
};

/// Asked for each dense tensor of numbers, whose message is complete but for its data. It returns true where it takes
/// the placing of the data upon itself.
using TensorPlacer = std::function<bool(const Tensor&, onnx::TensorProto&)>;

void encodeTensor(const Tensor& tensor, onnx::TensorProto& proto, const TensorPlacer& placer);
void encodeTensor(const Tensor& tensor, onnx::SparseTensorProto& proto, const TensorPlacer& placer);
/// See ProtoOptions::heldBack.
TensorPlacer holdBackIn(std::vector<Tensor>& heldBack);

bool isExternal(const Tensor& tensor);
/// Puts the data into the message, in the field that it was read from.
void storeInline(const Tensor& tensor, onnx::TensorProto& proto);
/// The same, but with a token for the data where that field can be streamed.
void storeAsBlob(const Tensor& tensor, onnx::TensorProto& proto, BlobTable& blobs);
void storeAsExternal(onnx::TensorProto& proto, const std::string& location, std::uint64_t offset, std::uint64_t length);
/// The value of a key in `external_data`, or empty.
std::string externalEntry(const onnx::TensorProto& proto, std::string_view key);
/// Moves `raw_data` to the field of the tensor's dtype. False where it has none, or the bytes are no whole elements.
bool moveRawToTyped(onnx::TensorProto& proto);

/// A number, a string or a list of them as the tensor that ONNX's Constant would make of it.
Tensor asTensor(const Datum& datum);

} // namespace graphloupe::onnx_format
