#pragma once

#include "widgets/document/document.h"
#include "widgets/inspector/form.h"

namespace graphloupe {

/// What a page of the inspector is built from.
struct Page {
    Document& document;
    Form& form;
    /// The parent for dialogs, since a form is replaced whenever the model changes.
    QWidget* panel;
    /// The edit commands for the selection.
    Form::FillMenu selectionMenu;

    const Model& model() const { return document.model(); }
    QWidget* linkTo(NodeId node) const;
    QWidget* linkTo(ValueId value) const;
    /// The value with its dtype and shape.
    QWidget* linkWith(ValueId value, Form::Run run) const;
    QWidget* linkTo(GraphId graph) const;
    /// A field whose text `make` turns into an edit, in the background, where it may throw.
    QLineEdit* editField(const QString& text, const QString& placeholder,
                         std::function<Edit(const Model&, const QString&)> make) const;
    /// A link to each user.
    void addUses(ValueId value, const QString& label) const;
    void addProblems(NodeId node, ValueId value) const;
    void addMetadata(const Metadata& metadata) const;
};

/// A menu item that makes one edit.
void addEditAction(QMenu& menu, Document& document, const QString& text, Document::MakeEdit make);

void fillNodePage(const Page& page, NodeId node, const QString& kernel);
void fillValuePage(const Page& page, ValueId value);
/// For several elements. `group` is the name of the group that they make up, or empty.
void fillSelectionPage(const Page& page, const QString& group);
/// The model, and the graph being shown.
void fillModelPage(const Page& page);

} // namespace graphloupe
