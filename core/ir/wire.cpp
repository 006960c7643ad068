#include "core/ir/wire.h"

#include "core/base/error.h"
#include "core/base/source_file.h"

#include <algorithm>
#include <cstring>

namespace graphloupe {
namespace {

using Kind = Datum::Kind;

// Each list of fields serves both directions.
void dimFields(auto& wire, auto& dim) {
    wire(dim.size, dim.symbol);
}

void typeFields(auto& wire, auto& type) {
    wire(type.kind, type.dtype, type.shape, type.items, type.spelling);
}

void attributeFields(auto& wire, auto& attribute) {
    wire(attribute.name, attribute.value, attribute.reference, attribute.residue);
}

void diagnosticFields(auto& wire, auto& diagnostic) {
    wire(diagnostic.severity, diagnostic.message, diagnostic.node, diagnostic.value, diagnostic.span, diagnostic.kind);
}

void valueFields(auto& wire, auto& value) {
    wire(value.name, value.type, value.constant, value.span, value.residue, value.role, value.removed, value.graph,
         value.producer, value.uses);
}

void nodeFields(auto& wire, auto& node) {
    wire(node.op, node.domain, node.name, node.scope, node.attributes, node.callee, node.span, node.origin,
         node.metadata, node.residue, node.inputs, node.outputs, node.graph, node.removed);
}

void graphFields(auto& wire, auto& graph) {
    wire(graph.name, graph.owner, graph.parent, graph.domain, graph.opsets, graph.attributes, graph.span,
         graph.metadata, graph.residue, graph.nodes, graph.inputs, graph.constants, graph.outputs, graph.removed);
}

// The source text and the source file stay behind: they serve the window alone.
void modelFields(auto& wire, auto& model) {
    wire(model.format, model.path, model.dumps, model.dumpIndex, model.entry, model.focus, model.opsets,
         model.properties, model.metadata, model.diagnostics, model.annex, model.inputRules, model.residue);
}

enum class Storage : std::uint8_t { Missing, Memory, Strings, File, Splat, Sparse };

} // namespace

void WireWriter::write(const std::string& text) {
    write(text.size());
    buffer_ += text;
}

void WireWriter::write(const std::filesystem::path& path) {
    write(path.string());
}

void WireWriter::write(const std::shared_ptr<const SourceFile>& file) {
    const std::size_t index = std::ranges::find(files_, file.get()) - files_.begin();
    write(index);
    if (index == files_.size()) {
        files_.push_back(file.get());
        (*this)(file->path(), file->sharedPath(), file->stamp());
    }
}

void WireWriter::write(const Bytes& bytes) {
    write(bytes.size());
    buffer_ += bytes.view();
}

void WireWriter::write(const Dim& dim) {
    dimFields(*this, dim);
}

void WireWriter::write(const Type& type) {
    typeFields(*this, type);
}

void WireWriter::write(const Tensor& tensor) {
    (*this)(tensor.dtype, tensor.sizes, tensor.residue);
    if (const auto* missing = std::get_if<MissingData>(&tensor.storage)) {
        (*this)(Storage::Missing, missing->reason, missing->sizesKnown);
    } else if (const auto* bytes = std::get_if<Bytes>(&tensor.storage)) {
        (*this)(Storage::Memory, *bytes);
    } else if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
        (*this)(Storage::File, stored->file, stored->offset, stored->length);
    } else if (const auto* splat = std::get_if<SplatData>(&tensor.storage)) {
        (*this)(Storage::Splat, splat->element);
    } else if (const auto* sparse = std::get_if<SparseData>(&tensor.storage)) {
        (*this)(Storage::Sparse, *sparse->values, *sparse->indices);
    } else {
        (*this)(Storage::Strings, tensor.strings());
    }
}

void WireWriter::write(const Datum& datum) {
    write(datum.kind());
    switch (datum.kind()) {
    case Kind::None: return;
    case Kind::Bool:
    case Kind::Int: return write(datum.asInt());
    case Kind::Float: return write(datum.asFloat());
    case Kind::String:
    case Kind::Symbol: return write(datum.text());
    case Kind::Tensor: return write(datum.tensor());
    case Kind::List: return (*this)(datum.items(), datum.itemType());
    case Kind::Tuple: return write(datum.items());
    case Kind::Dict: return (*this)(datum.items(), datum.keys());
    case Kind::Object: return (*this)(datum.items(), datum.keys(), datum.text());
    case Kind::Graph: return write(datum.graph());
    case Kind::Type: return write(datum.asType());
    }
}

void WireWriter::write(const Attribute& attribute) {
    attributeFields(*this, attribute);
}

void WireWriter::write(const Opset& opset) {
    (*this)(opset.domain, opset.version);
}

void WireWriter::write(const Diagnostic& diagnostic) {
    diagnosticFields(*this, diagnostic);
}

void WireWriter::write(const Model& model) {
    modelFields(*this, model);
    (*this)(model.valueLimit(), model.nodeLimit(), model.graphLimit());
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        valueFields(*this, model[id]);
    }
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        nodeFields(*this, model[id]);
    }
    for (GraphId id{0}; id.index < model.graphLimit(); ++id.index) {
        graphFields(*this, model[id]);
    }
}

std::string_view WireReader::take(std::size_t size) {
    if (size > rest_.size()) {
        fail("a message between the program and its worker ended early");
    }
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
}

void WireReader::copyTo(void* target, std::size_t size) {
    std::ranges::copy(take(size), static_cast<char*>(target));
}

std::size_t WireReader::readCount() {
    const auto count = next<std::size_t>();
    // Every item takes a byte at least, so a damaged count is caught before memory is asked for.
    WireReader(rest_).take(count);
    return count;
}

void WireReader::read(std::string& text) {
    text = take(readCount());
}

void WireReader::read(std::filesystem::path& path) {
    path = next<std::string>();
}

void WireReader::read(std::shared_ptr<const SourceFile>& file) {
    const auto index = next<std::size_t>();
    if (index == files_.size()) {
        const auto path = next<std::filesystem::path>();
        const auto sharedPath = next<std::filesystem::path>();
        files_.push_back(SourceFile::reopen(path, sharedPath, next<FileStamp>()));
    }
    file = files_.at(index);
}

void WireReader::read(Bytes& bytes) {
    const std::size_t size = readCount();
    bytes = Bytes::build(size, [&](std::span<std::byte> out) { copyTo(out.data(), size); });
}

void WireReader::read(Dim& dim) {
    dimFields(*this, dim);
}

void WireReader::read(Type& type) {
    typeFields(*this, type);
}

void WireReader::read(Tensor& tensor) {
    (*this)(tensor.dtype, tensor.sizes, tensor.residue);
    const auto nextTensor = [&] { return std::make_shared<const Tensor>(next<Tensor>()); };
    // Braces fix the order in which the parts are read.
    switch (next<Storage>()) {
    case Storage::Missing: tensor.storage = MissingData{next<std::string>(), next<bool>()}; break;
    case Storage::Memory: tensor.storage = next<Bytes>(); break;
    case Storage::Strings:
        tensor.storage = std::make_shared<const std::vector<std::string>>(next<std::vector<std::string>>());
        break;
    case Storage::File:
        tensor.storage =
            FileData{next<std::shared_ptr<const SourceFile>>(), next<std::uint64_t>(), next<std::uint64_t>()};
        break;
    case Storage::Splat: tensor.storage = SplatData{next<Bytes>()}; break;
    case Storage::Sparse: tensor.storage = SparseData{nextTensor(), nextTensor()}; break;
    }
}

void WireReader::read(Datum& datum) {
    const auto kind = next<Kind>();
    std::vector<Datum> items;
    std::vector<Datum> keys;
    if (kind >= Kind::List && kind <= Kind::Object) {
        read(items);
    }
    if (kind == Kind::Dict || kind == Kind::Object) {
        read(keys);
    }
    switch (kind) {
    case Kind::None: datum = {}; break;
    case Kind::Bool: datum = Datum::ofBool(next<std::int64_t>() != 0); break;
    case Kind::Int: datum = Datum::ofInt(next<std::int64_t>()); break;
    case Kind::Float: datum = Datum::ofFloat(next<double>()); break;
    case Kind::String: datum = Datum::ofString(next<std::string>()); break;
    case Kind::Symbol: datum = Datum::ofSymbol(next<std::string>()); break;
    case Kind::Tensor: datum = Datum::ofTensor(next<Tensor>()); break;
    case Kind::List: datum = Datum::ofList(std::move(items), next<Type>()); break;
    case Kind::Tuple: datum = Datum::ofTuple(std::move(items)); break;
    case Kind::Dict: datum = Datum::ofDict(std::move(keys), std::move(items)); break;
    case Kind::Object: datum = Datum::ofObject(next<std::string>(), std::move(keys), std::move(items)); break;
    case Kind::Graph: datum = Datum::ofGraph(next<GraphId>()); break;
    case Kind::Type: datum = Datum::ofType(next<Type>()); break;
    }
}

void WireReader::read(Attribute& attribute) {
    attributeFields(*this, attribute);
}

void WireReader::read(Opset& opset) {
    (*this)(opset.domain, opset.version);
}

void WireReader::read(Diagnostic& diagnostic) {
    diagnosticFields(*this, diagnostic);
}

void WireReader::read(Model& model) {
    model = {};
    modelFields(*this, model);
    const auto values = next<std::uint32_t>();
    const auto nodes = next<std::uint32_t>();
    const auto graphs = next<std::uint32_t>();
    while (model.valueLimit() < values) {
        valueFields(*this, model.edit(model.values_.add({})));
    }
    while (model.nodeLimit() < nodes) {
        nodeFields(*this, model.edit(model.nodes_.add({})));
    }
    while (model.graphLimit() < graphs) {
        graphFields(*this, model.edit(model.graphs_.add({})));
    }
}

} // namespace graphloupe
