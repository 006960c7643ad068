#pragma once

#include "core/formats/external_data.h"
#include "core/formats/mindspore/mindir.pb.h"
#include "core/formats/protobuf_blobs.h"
#include "core/ir/model.h"

/// Constants and types, from and to MindIR's messages.
namespace graphloupe::mindspore {

/// Begins an operator that names an entry of the table of primitives, a graph, or a value to call.
constexpr std::string_view referencePrefix = "REF::";
/// The producer of files made from text dumps. There every value's name begins with its graph's, to be unique.
constexpr std::string_view ownProducer = "Graphloupe";
/// The `doc_string` of a Constant node that stands for an operand written in place.
constexpr std::string_view literalMark = "literal";
/// The residue of a weight that is a hash table, which stays in its graph's own residue.
constexpr std::string_view mapParameterMark = "map parameter";

std::span<const BlobRoute> routesToMindIrWeights();
/// `MetaFuncGraph::add` or `ClassType::tuple`: something of Python's, which follows `REF::` like a graph.
bool isPythonObject(std::string_view op);

// A residue is a message with the model's own fields cleared. Its first byte tells it from that of a text dump.
std::string toResidue(const google::protobuf::MessageLite& message);
bool fromResidue(std::string_view residue, google::protobuf::MessageLite& message);

class ValueDecoder {
public:
    /// For messages that hold all their data.
    ValueDecoder() : files_({}) {}
    ValueDecoder(const std::filesystem::path& modelPath, const BlobTable& blobs, bool isLittleEndian)
        : files_(modelPath), blobs_(&blobs), isLittleEndian_(isLittleEndian) {}

    Tensor tensor(mindir::TensorProto proto);
    /// In either encoding. What has no better form is a symbol.
    Datum value(const mindir::AttributeProto& proto);
    Attribute attribute(mindir::AttributeProto proto);

private:
    void takeStorage(mindir::TensorProto& proto, Tensor& tensor);
    void restoreData(mindir::TensorProto& proto) const;

    ExternalFiles files_;
    const BlobTable* blobs_ = nullptr;
    bool isLittleEndian_ = true;
};

/// Whether a node's attribute is the type of its result.
bool isTypeAttribute(const mindir::AttributeProto& proto);
Type decodeType(const mindir::AttributeProto& proto);
Type decodeType(const mindir::ValueInfoProto& proto);

/// Puts a tensor's elements in its message, or says there where they are.
using DataWriter = std::function<void(const Tensor&, mindir::TensorProto&)>;
void writeInline(const Tensor& tensor, mindir::TensorProto& proto);

void encodeTensor(const Tensor& tensor, mindir::TensorProto& proto, const DataWriter& writeData);
/// As it was read if it has not changed, and otherwise in the encoding of release 1.7 on.
void encodeAttribute(const Attribute& attribute, mindir::AttributeProto& proto, const DataWriter& writeData);
void encodeType(const Type& type, mindir::AttributeProto& proto);
void encodeType(const Type& type, mindir::ValueInfoProto& proto);

} // namespace graphloupe::mindspore
