#pragma once

#include "core/dialects/aten/kernels/archive.h"

namespace graphloupe::libtorch {

/// What a value of an archive's code stands for, in one call of that code.
struct Operand {
    /// Of a value that only a run can tell.
    ValueId computed;
    /// Otherwise the value itself, its type in the code, and its path if it is the module's.
    IValue known;
    c10::TypePtr type;
    std::string path;
    /// `known` is a tensor that the operator takes as the number in it.
    bool standsForNumber = false;
};

/// The attributes of an archive's modules.
class ModuleState {
public:
    explicit ModuleState(Archive& archive);

    const Archive& archive() const { return archive_; }
    /// `self.layer1.0.weight`. What several modules share goes by its first path. Empty for what no module holds.
    std::string pathOf(const IValue& value) const;

    /// Nothing where some code assigns to the attribute.
    std::optional<Operand> fixedField(const Operand& object, const std::string& name) const;
    void noteAssignment(const c10::TypePtr& objectType, const std::string& name);
    std::size_t assignmentCount() const { return assigned_.size(); }
    /// The object with just the fields that some code assigns to.
    IValue assignedFields(const IValue& object) const;

private:
    bool isAssigned(const c10::ivalue::Object& object, const std::string& name) const;

    const Archive& archive_;
    std::unordered_map<const void*, std::string> paths_;
    std::set<std::pair<const c10::Type*, std::string>> assigned_;
};

/// Makes the constants and the names of one method's graph.
class MethodValues {
public:
    MethodValues(FlatArchive& flat, GraphId method, const ModuleState& state);

    /// A literal gets a constant for each use, so that an edit to one use leaves the others alone.
    ValueId valueOf(const Operand& operand);
    /// For reading or assigning one of the fields that change.
    ValueId holderOf(const Operand& object);
    Type declare(const c10::TypePtr& type);
    std::string uniqueName(const std::string& wish);

private:
    Datum read(const IValue& value) const;
    ValueId addConstant(const Operand& operand, std::string name, const IValue& held);
    ValueId stateValue(const Operand& operand);
    ValueId listOfWeights(const Operand& list);

    FlatArchive& flat_;
    Model& model_;
    GraphId method_;
    const ModuleState& state_;
    std::unordered_map<std::string, ValueId> byPath_;
    std::unordered_map<const void*, ValueId> byAddress_;
    std::unordered_map<const void*, ValueId> numbersByAddress_;
    std::unordered_set<ValueId> wholeObjects_;
    std::unordered_map<std::string, std::size_t> names_;
};

} // namespace graphloupe::libtorch
