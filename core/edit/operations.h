#pragma once

#include "core/edit/entry.h"

/// Carries the edits out; edit.cpp lists them by their names in scripts. One that throws may leave its model half
/// changed, which is why they only ever get a copy.
namespace graphloupe::edits {

// names.cpp
void applyRename(Entry& entry);
void applySetMetadata(Entry& entry);
void applySetProperty(Entry& entry);

// attributes.cpp
void applySetAttribute(Entry& entry);
void applyRemoveAttribute(Entry& entry);
void applySetArgument(Entry& entry);
/// To the entry's `"to"`, as the kind of value that the operator's schema, or else the present value, has.
void setAttributeOrArgument(Entry& entry, NodeId node, const std::string& name);

// nodes.cpp
void applyAddNode(Entry& entry);
void applyInsertNode(Entry& entry);
void applySetOperator(Entry& entry);
void applyRewire(Entry& entry);
/// None where the slot is empty or missing.
ValueId valueIn(const Model& model, Use use);
bool isGraphOutput(const Model& model, ValueId value);
bool outputsGoByName(const Model& model);

// bypass.cpp
void applyBypass(Entry& entry);
/// An Error names the node at which it arose.
void bypassEach(Entry& entry, std::span<const NodeId> nodes);

// deletion.cpp
void applyDelete(Entry& entry);
/// The constants and weights that only the deleted nodes have read.
void removeLeftConstants(Model& model, ScriptState& script);

// signature.cpp
void applyAddInput(Entry& entry);
void applyRemoveInput(Entry& entry);
void applyReorderInputs(Entry& entry);
void applyMakeInput(Entry& entry);
void applyAddOutput(Entry& entry);
void applyRemoveOutput(Entry& entry);
void applyReorderOutputs(Entry& entry);
/// From its graph's inputs and from the calls of that graph. The value is left undefined.
void dropInput(Entry& entry, ValueId input);
/// After a change to the graph's outputs alone. Those of the main graph decide no value's type.
void keepTypesIfMain(Entry& entry, GraphId graph);

// values.cpp
void applySetShape(Entry& entry);
void applySetDType(Entry& entry);
void applyUpdateShapes(Entry& entry);
void applySetWeight(Entry& entry);
void applyAddWeight(Entry& entry);
void applyFreeze(Entry& entry);
/// Completes the declared types from inference, as a file needs for the inputs and outputs of a graph.
void declareTypes(Model& model, std::span<const ValueId> values, Progress& progress);
void declareType(Entry& entry, ValueId value);

// A file each.
void applyPaste(Entry& entry);
void applyExtract(Entry& entry);

} // namespace graphloupe::edits
