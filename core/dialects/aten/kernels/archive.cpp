#include "core/dialects/aten/kernels/archive.h"

#include "core/base/error.h"
#include "core/dialects/aten/kernels/registry.h"
#include "core/dialects/aten/kernels/tensor_layout.h"

#include <torch/csrc/jit/serialization/import_read.h>

#include <sstream>

namespace graphloupe::libtorch {
namespace {

/// The tensors of an example have sizes, but no data.
Type typeOfExample(const IValue& example) {
    if (example.isTuple()) {
        return Type::of(Type::Kind::Tuple, c10::fmap(example.toTupleRef().elements(), typeOfExample));
    }
    return typeOf(*example.type());
}

std::map<std::string, jit::Stack> readTracedInputs(caffe2::serialize::PyTorchStreamReader& zip) {
    std::map<std::string, jit::Stack> byMethod;
    const IValue examples = jit::readArchiveAndTensors("traced_inputs", "", "", {}, {}, c10::Device(at::kCPU), zip);
    for (const auto& method : examples.toGenericDict()) {
        byMethod[method.key().toStringRef()] = method.value().toListRef().vec();
    }
    return byMethod;
}

} // namespace

/// Notes where in memory each piece of the file went, since libtorch does not tell where a tensor came from.
class Archive::Reader : public caffe2::serialize::ReadAdapterInterface {
public:
    explicit Reader(std::shared_ptr<const SourceFile> file) : file_(std::move(file)) {}

    std::size_t size() const override { return file_->size(); }

    std::size_t read(std::uint64_t position, void* buffer, std::size_t count, const char* /*what*/) const override {
        count = position < size() ? std::min(count, size() - position) : 0;
        if (count > 0) {
            file_->readInto(position, {static_cast<std::byte*>(buffer), count});
            pieces_[buffer] = {file_, position, count};
        }
        return count;
    }

    /// Where the file has the elements of the tensor, byte for byte.
    std::optional<FileData> locate(const at::Tensor& tensor, const Bytes& elements) const {
        const auto piece = pieces_.find(tensor.storage().data());
        const std::uint64_t offset = tensor.storage_offset() * tensor.itemsize();
        if (piece == pieces_.end() || elements.size() == 0 || offset + elements.size() > piece->second.length) {
            return std::nullopt;
        }
        const FileData place{file_, piece->second.offset + offset, elements.size()};
        return file_->map(place.offset, place.length).view() == elements.view() ? std::optional(place) : std::nullopt;
    }

    /// libtorch takes a record for as long as its tensors say, and would read past the end of a shorter one.
    bool isCutShort(const c10::Storage& storage) const {
        const auto piece = pieces_.find(storage.data());
        return piece != pieces_.end() && piece->second.length < storage.nbytes() &&
               file_->read(piece->second.offset, piece->second.length).view() ==
                   std::string_view(static_cast<const char*>(storage.data()), piece->second.length);
    }

private:
    std::shared_ptr<const SourceFile> file_;
    mutable std::unordered_map<const void*, FileData> pieces_;
};

Archive::Archive(const std::shared_ptr<const SourceFile>& file)
    : reader_(std::make_shared<Reader>(file)), isFlatbuffer_(isFlatbufferArchive({file})) {
    try {
        if (isFlatbuffer_) {
            std::istringstream bytes{std::string(file->read(0, file->size()).view())};
            module_ = jit::load(bytes, c10::Device(at::kCPU));
        } else {
            readIndex();
            module_ = jit::load(reader_, c10::Device(at::kCPU));
        }
    } catch (const std::exception& exception) {
        fail("libtorch cannot load this archive: {}", messageOf(exception));
    }
}

void Archive::readIndex() {
    constexpr std::string_view extraFolder = "extra/";
    caffe2::serialize::PyTorchStreamReader zip(reader_);
    hasBytecode_ = zip.hasRecord("bytecode.pkl");
    if (zip.hasRecord("traced_inputs.pkl")) {
        tracedInputs_ = readTracedInputs(zip);
    }
    properties_.emplace_back("version", std::to_string(zip.version()));
    for (const std::string& name : zip.getAllRecords()) {
        if (name.starts_with(extraFolder)) {
            const auto [data, size] = zip.getRecord(name);
            extraFiles_.emplace_back(name.substr(extraFolder.size()),
                                     std::string(static_cast<char*>(data.get()), size));
        }
    }
}

std::vector<Type> Archive::tracedInputs(const std::string& method) const {
    const auto found = tracedInputs_.find(method);
    return found == tracedInputs_.end() ? std::vector<Type>() : c10::fmap(found->second, typeOfExample);
}

void Archive::keepTracedInputs(const std::string& method) {
    if (const auto found = tracedInputs_.find(method); found != tracedInputs_.end()) {
        module().store_traced_inputs(method, found->second);
    }
}

Datum Archive::read(const IValue& value) const {
    return toDatum(value, [this](const at::Tensor& tensor) { return readTensor(tensor); });
}

Tensor Archive::readTensor(const at::Tensor& tensor) const {
    if (tensor.has_storage() && reader_->isCutShort(tensor.storage())) {
        fail("this archive is damaged: the data of a tensor of {} is cut short", sizesText(tensor.sizes()));
    }
    Tensor result = snapshot(tensor);
    if (isStrided(tensor) && !hasDefaultStrides(tensor)) {
        result.residue = residueOf(layoutOf(tensor));
    }
    if (result.isLoaded() && tensor.has_storage()) {
        if (const std::optional<FileData> place = reader_->locate(tensor, result.bytes())) {
            result.storage = *place;
        }
    }
    return result;
}

std::optional<IValue> Archive::find(std::string_view path) const {
    const c10::QualifiedName name{std::string(path)};
    IValue value = module_->_ivalue();
    for (const std::string& field : name.atoms() | std::views::drop(1)) {
        if (!value.isObject() || !value.toObjectRef().type()->hasAttribute(field)) {
            return std::nullopt;
        }
        value = value.toObjectRef().getAttr(field);
    }
    return value;
}

} // namespace graphloupe::libtorch
