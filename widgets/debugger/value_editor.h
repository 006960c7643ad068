#pragma once

#include "widgets/debugger/run_choices.h"

#include <QWidget>

class QFormLayout;
class QLabel;
class QComboBox;
class QLineEdit;

namespace graphloupe {

/// Chooses where one value comes from: a literal, a file, a picture or a generator.
class ValueEditor : public QWidget {
    Q_OBJECT

public:
    /// `automatic` says what happens if nothing is chosen. Where it is empty, that is no option.
    ValueEditor(const QString& name, Type type, ValueChoice choice, QString automatic = {});

    const ValueChoice& choice() const { return choice_; }
    /// Whether a field holds text that could not be read, and so is not in `choice`.
    bool hasError() const;

Q_SIGNALS:
    void edited();

private:
    void chooseSource();
    void buildFields();
    QLineEdit* addText(const QString& name, const QString& text, std::function<void(const QString&)> store);
    void addNumber(const QString& title, double& number);
    void addOptions(const QString& name, const QStringList& titles, int current, std::function<void(int)> store);
    void addLiteral();
    void addFile();
    void checkNumbers();
    void addImageOptions();
    void addGenerator();

    Type type_;
    ValueChoice choice_;

    QComboBox* source_;
    QWidget* fields_ = nullptr;
    QFormLayout* form_ = nullptr;
    QLabel* automaticLabel_;
    QLabel* numberError_;
};

/// Asks for an existing file without blocking.
void chooseFile(QWidget* parent, const QString& title, const QString& filter,
                std::function<void(const QString&)> chosen);
QString tensorFileFilter();

} // namespace graphloupe
