#pragma once

#include "widgets/common/job.h"
#include "widgets/debugger/value_editor.h"

#include <QDialog>

class QLabel;

namespace graphloupe {

/// Asks for values to put into a run. It stays open, and says why, while one of them cannot be read.
class ValueDialog : public QDialog {
    Q_OBJECT

public:
    struct Wanted {
        std::string name;
        Type type;
    };
    using Done = std::function<void(std::vector<Datum>)>;

    /// Deletes itself when closed.
    ValueDialog(QWidget* parent, const QString& title, const QString& explanation, std::vector<Wanted> wanted,
                Done done);

    void accept() override;

private:
    std::vector<Wanted> wanted_;
    Done done_;
    std::vector<ValueEditor*> editors_;
    QLabel* error_;
    Job reading_;
};

} // namespace graphloupe
