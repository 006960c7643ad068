#include "core/formats/onnx/node_stream.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <array>
#include <climits>

namespace graphloupe::onnx_format {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

const std::uint8_t* bytesOf(std::string_view message) {
    return reinterpret_cast<const std::uint8_t*>(message.data());
}

constexpr std::uint32_t tagOfMessage(int field) {
    return WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
}

/// Gives `take` the payload of each field with that number, and `keep` each other field whole.
void sortFields(std::string_view message, int wanted, auto take, auto keep) {
    CodedInputStream stream(bytesOf(message), static_cast<int>(message.size()));
    for (std::size_t begin = 0; begin < message.size(); begin = stream.CurrentPosition()) {
        const std::uint32_t tag = stream.ReadTag();
        if (int length = 0; tag == tagOfMessage(wanted)) {
            if (!stream.ReadVarintSizeAsInt(&length) || !stream.Skip(length)) {
                failDamagedModel();
            }
            take(message.substr(stream.CurrentPosition() - length, length));
        } else if (tag != 0 && WireFormatLite::SkipField(&stream, tag)) {
            keep(message.substr(begin, stream.CurrentPosition() - begin));
        } else {
            failDamagedModel();
        }
    }
}

void appendMessage(std::string& out, int field, std::string_view payload) {
    for (const std::uint64_t number : {std::uint64_t{tagOfMessage(field)}, std::uint64_t{payload.size()}}) {
        std::array<std::uint8_t, 10> varint{};
        out.append(varint.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(number, varint.data()));
    }
    out += payload;
}

} // namespace

SplitModel splitOffNodes(std::string_view model) {
    if (model.size() > INT_MAX) {
        fail("the model has over 2 GiB apart from its weights, which is more than protobuf can read");
    }
    SplitModel split;
    const auto takeGraph = [&](std::string_view graph) {
        std::string rest;
        sortFields(
            graph, onnx::GraphProto::kNodeFieldNumber, [&](std::string_view node) { split.nodes.push_back(node); },
            [&](std::string_view field) { rest += field; });
        appendMessage(split.rest, onnx::ModelProto::kGraphFieldNumber, rest);
    };
    sortFields(model, onnx::ModelProto::kGraphFieldNumber, takeGraph,
               [&](std::string_view field) { split.rest += field; });
    return split;
}

std::vector<std::string_view> outputNames(std::string_view node) {
    std::vector<std::string_view> names;
    sortFields(
        node, onnx::NodeProto::kOutputFieldNumber, [&](std::string_view name) { names.push_back(name); },
        [](std::string_view) {});
    return names;
}

void parseNode(std::string_view node, onnx::NodeProto& proto) {
    CodedInputStream stream(bytesOf(node), static_cast<int>(node.size()));
    // The graph and the node itself count too.
    stream.SetRecursionLimit(limits::messageNesting - 2);
    if (!proto.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage()) {
        failDamagedModel();
    }
}

void failDamagedModel() {
    fail("it begins like an ONNX model, but is damaged or nested more than {} deep: protobuf cannot read it",
         limits::messageNesting);
}

} // namespace graphloupe::onnx_format
