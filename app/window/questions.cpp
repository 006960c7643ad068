#include "app/window/questions.h"

#include <QMessageBox>
#include <QPushButton>

namespace graphloupe {
namespace {

class Box : public QMessageBox {
public:
    Box(QWidget* parent, const QString& heading, const QString& details, StandardButtons buttons)
        : QMessageBox(NoIcon, QStringLiteral("Graphloupe"), {}, buttons, parent) {
        setTextFormat(Qt::PlainText);
        setText(heading + "\n\n" + details);
    }
};

} // namespace

bool confirm(QWidget* parent, const QString& question, const QString& details, const QString& verb) {
    Box box(parent, question, details, Box::Ok | Box::Cancel);
    box.button(Box::Ok)->setText(verb);
    box.setDefaultButton(Box::Cancel);
    return box.exec() == Box::Ok;
}

UnsavedChoice askAboutUnsaved(QWidget* parent, const QString& title) {
    Box box(parent, Box::tr("Save the edits to %1?").arg(title), Box::tr("They will be lost otherwise."),
            Box::Save | Box::Discard | Box::Cancel);
    box.setDefaultButton(Box::Save);
    const int answer = box.exec();
    return answer == Box::Save      ? UnsavedChoice::Save
           : answer == Box::Discard ? UnsavedChoice::Discard
                                    : UnsavedChoice::Cancel;
}

void tell(QWidget* parent, const QString& heading, const QString& details) {
    Box(parent, heading, details, Box::Ok).exec();
}

} // namespace graphloupe
