#include "core/formats/onnx/binary.h"

#include "core/formats/onnx/model_decoder.h"
#include "core/formats/onnx/node_stream.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

CodedInputStream streamOver(std::string_view bytes) {
    return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
}

/// Nothing where a large field turned up in a place from which it would not be written back.
std::optional<Model> read(const ByteSource& source, std::span<const BlobRoute> routes, Progress& progress) {
    BlobTable blobs;
    const std::string message = cutOutBlobs(source, routes, blobs, progress);
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    const SplitModel split = splitOffNodes(message);
    if (!parseMessage(split.rest, proto)) {
        failDamagedModel();
    }
    Model model;
    TensorDecoder tensors(source.path(), &blobs);
    decodeModel(proto, model, tensors, {}, progress, split.nodes);
    return tensors.blobsFound() == blobs.size() ? std::optional(std::move(model)) : std::nullopt;
}

} // namespace

bool isBinaryOnnx(const ByteSource& source) {
    const Bytes start = source.read(0, 4096);
    // Without its usual first field, a model can only be told from text by its control characters.
    if (std::ranges::none_of(start.view().substr(0, 256), [](char c) { return c >= 0 && c < '\t'; })) {
        return false;
    }
    CodedInputStream stream = streamOver(start.view());
    int known = 0;
    while (const std::uint32_t tag = stream.ReadTag()) {
        const FieldDescriptor* field = onnx::ModelProto::descriptor()->FindFieldByNumber(static_cast<int>(tag >> 3));
        const bool isNumber = (tag & 7) == 0;
        if (!field) {
            return known > 0;
        }
        if (isNumber != (field->type() == FieldDescriptor::TYPE_INT64) || (!isNumber && (tag & 7) != 2)) {
            return false;
        }
        ++known;
        std::uint64_t number = 0;
        if (field->number() == onnx::ModelProto::kGraphFieldNumber || !stream.ReadVarint64(&number) ||
            (!isNumber && (number > start.size() || !stream.Skip(static_cast<int>(number))))) {
            break;
        }
    }
    return known > 0;
}

Model readBinaryOnnx(const ByteSource& source, const ReadOptions&, Progress& progress) {
    std::optional<Model> model = read(source, routesToWeights(), progress);
    return model ? std::move(*model) : read(source, {}, progress).value();
}

std::span<const BlobRoute> routesToWeights() {
    enum Message : int { model, training, graph, function, node, attribute, sparse, tensor };
    static constexpr BlobRoute routes[] = {
        {model, onnx::ModelProto::kGraphFieldNumber, graph},
        {model, onnx::ModelProto::kFunctionsFieldNumber, function},
        {model, onnx::ModelProto::kTrainingInfoFieldNumber, training},
        {training, onnx::TrainingInfoProto::kInitializationFieldNumber, graph},
        {training, onnx::TrainingInfoProto::kAlgorithmFieldNumber, graph},
        {graph, onnx::GraphProto::kNodeFieldNumber, node},
        {graph, onnx::GraphProto::kInitializerFieldNumber, tensor},
        {graph, onnx::GraphProto::kSparseInitializerFieldNumber, sparse},
        {function, onnx::FunctionProto::kNodeFieldNumber, node},
        {function, onnx::FunctionProto::kAttributeProtoFieldNumber, attribute},
        {node, onnx::NodeProto::kAttributeFieldNumber, attribute},
        {attribute, onnx::AttributeProto::kTFieldNumber, tensor},
        {attribute, onnx::AttributeProto::kTensorsFieldNumber, tensor},
        {attribute, onnx::AttributeProto::kGFieldNumber, graph},
        {attribute, onnx::AttributeProto::kGraphsFieldNumber, graph},
        {attribute, onnx::AttributeProto::kSparseTensorFieldNumber, sparse},
        {attribute, onnx::AttributeProto::kSparseTensorsFieldNumber, sparse},
        {sparse, onnx::SparseTensorProto::kValuesFieldNumber, tensor},
        {sparse, onnx::SparseTensorProto::kIndicesFieldNumber, tensor},
        {tensor, onnx::TensorProto::kRawDataFieldNumber, BlobRoute::blob},
        {tensor, onnx::TensorProto::kFloatDataFieldNumber, BlobRoute::blob},
        {tensor, onnx::TensorProto::kDoubleDataFieldNumber, BlobRoute::blob},
    };
    return routes;
}

} // namespace graphloupe::onnx_format
