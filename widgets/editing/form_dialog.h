#pragma once

#include "core/ir/dtype.h"

#include <QDialog>

#include <functional>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace graphloupe {

/// Asks a few things, and deletes itself when it closes.
class FormDialog : public QDialog {
    Q_OBJECT

public:
    FormDialog(const QString& title, const QString& verb, QWidget* parent);

    QLineEdit* addField(const QString& label, const QString& text = {}, const QString& placeholder = {});
    QCheckBox* addCheckBox(const QString& label, bool checked);
    void addRow(const QString& label, QWidget* widget);
    void addWideRow(QWidget* widget);
    void addNote(const QString& text);
    /// Shows the dialog. Where `submit` throws an Error, it shows the message and stays.
    void ask(std::function<void()> submit);

    void accept() override;

private:
    QFormLayout* form_;
    QLabel* error_;
    std::function<void()> submit_;
};

/// Each item's data is its dtype's number.
QComboBox* dtypeBox(DType current);
DType chosenDType(const QComboBox& box);

} // namespace graphloupe
