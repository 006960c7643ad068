#pragma once

#include "core/edit/pass.h"
#include "widgets/document/document.h"

class QWidget;

/// The edits that first need an answer from the user. Each opens its dialog and returns at once.
namespace graphloupe::prompts {

/// The node or value that is selected, or several nodes by a pattern.
void rename(Document& document, QWidget* parent);

/// Reads the selected values, or the first outputs of the selected nodes.
void addNode(Document& document, QWidget* parent);
void insertNode(Document& document, ValueId value, std::optional<Use> onlyUse, QWidget* parent);
void changeOperator(Document& document, NodeId node, QWidget* parent);
/// What dragging from a port does, for the keyboard and for values that are far away.
void connectInput(Document& document, Use use, QWidget* parent);
void addAttribute(Document& document, NodeId node, QWidget* parent);

void addInput(Document& document, QWidget* parent);
void addOutput(Document& document, QWidget* parent);
void addMetadata(Document& document, QWidget* parent);

/// From a literal or a file. An input or a computed value becomes a constant.
void setConstant(Document& document, ValueId value, QWidget* parent);
void exportWeight(Document& document, ValueId value, QWidget* parent);

void extractBetween(Document& document, QWidget* parent);
void mergeModel(Document& document, QWidget* parent);
/// At once, where the pass has no options.
void runPass(Document& document, const Pass& pass, QWidget* parent);
void saveEditScript(Document& document, QWidget* parent);
void applyEditScript(Document& document, QWidget* parent);

} // namespace graphloupe::prompts
