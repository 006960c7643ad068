#pragma once

#include "core/dialects/aten/kernels/conversion.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/formats/torch_archive/torch_archive.h"

namespace graphloupe::libtorch {

/// An archive as libtorch loads it, which runs the archive's `__setstate__` code.
class Archive {
public:
    explicit Archive(const std::shared_ptr<const SourceFile>& file);

    jit::Module& module() { return *module_; }
    /// The files that the user had stored beside the module.
    const Metadata& extraFiles() const { return extraFiles_; }
    const Metadata& properties() const { return properties_; }
    /// With the dtypes and shapes that a method was traced with. Empty where the archive does not record them.
    std::vector<Type> tracedInputs(const std::string& method) const;
    /// Has the module write them again when it is saved, which libtorch does not by itself.
    void keepTracedInputs(const std::string& method);
    bool hasBytecode() const { return hasBytecode_; }
    bool isFlatbuffer() const { return isFlatbuffer_; }

    /// With tensors as references, where the file holds them just as they are.
    Datum read(const IValue& value) const;
    /// What lies at a path such as `self.layer1.0.weight`; nothing if there is no such attribute.
    std::optional<IValue> find(std::string_view path) const;

private:
    class Reader;
    Tensor readTensor(const at::Tensor& tensor) const;
    void readIndex();

    std::shared_ptr<Reader> reader_;
    std::optional<jit::Module> module_;
    Metadata extraFiles_;
    Metadata properties_;
    /// Their tensors have no data.
    std::map<std::string, jit::Stack> tracedInputs_;
    bool hasBytecode_ = false;
    bool isFlatbuffer_ = false;
};

/// An archive's methods as graphs, with what is needed to go back.
struct FlatArchive {
    Model model;
    NamedTypes namedTypes;
    /// The path of the module that each Node::scope stands for.
    std::map<std::string, std::string> modulesByScope;
    /// For each method, the other methods of the root module that are inlined in it.
    std::map<std::string, std::set<std::string>> callees;
    /// What each constant was read from, unless it is a number or the like.
    std::map<ValueId, IValue> held;
    /// The methods whose code is in the graphs, each with its object.
    std::set<std::pair<const void*, const jit::Function*>> inlined;
    /// The graphs are only there to tell what the code writes to, and so their weights are not read.
    bool isHidden = false;
};

/// The root module's methods, and `entry` too where that is a submodule's: `encoder.layer1.forward`.
FlatArchive flatten(Archive& archive, const std::string& entry);

/// The bytes of the archive with the model's edits in effect. Empty if there are none.
std::string rebuild(Archive& archive, const Model& edited);

} // namespace graphloupe::libtorch
