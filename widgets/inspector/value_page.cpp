#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/base/text.h"
#include "core/edit/edits.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/document/rows.h"
#include "widgets/editing/form_dialog.h"
#include "widgets/editing/prompts.h"
#include "widgets/editing/typed_text.h"
#include "widgets/inspector/pages.h"

#include <QComboBox>
#include <QLineEdit>

namespace graphloupe {
namespace {

bool isGraphOutput(const Value& value) {
    return std::ranges::any_of(value.uses, [](const Use& use) { return !use.node; });
}

QString roleText(const Value& value) {
    switch (value.role) {
    case Value::Role::Input: return value.constant ? Form::tr("Input with a default") : Form::tr("Input");
    case Value::Role::Constant:
        return value.constant && value.constant->isTensor() ? Form::tr("Weight") : Form::tr("Constant");
    case Value::Role::Result: return isGraphOutput(value) ? Form::tr("Output") : Form::tr("Value");
    default: return Form::tr("Used, but never defined");
    }
}

QString storageText(const Tensor& tensor) {
    if (const auto* missing = std::get_if<MissingData>(&tensor.storage)) {
        return Form::tr("Missing: %1").arg(displayText(missing->reason));
    }
    if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
        return toQString(stored->file->path().filename());
    }
    return std::holds_alternative<SparseData>(tensor.storage)  ? Form::tr("Sparse")
           : std::holds_alternative<SplatData>(tensor.storage) ? Form::tr("One repeated element")
                                                               : QString();
}

QString sizeText(const Tensor& tensor) {
    try {
        const QString elements = counted(static_cast<std::size_t>(tensor.elementCount()), "element");
        return tensor.dtype == DType::String ? elements
                                             : elements + ", " + displayText(byteCountText(tensor.byteCount()));
    } catch (const Error& error) {
        return QString::fromUtf8(error.what());
    }
}

void addType(const Page& page, ValueId id, bool isConstant) {
    const Value& value = page.model()[id];
    const Type& inferred = page.document.analysis().typeOf(id);
    const bool declared = value.role == Value::Role::Input || isGraphOutput(value) || value.type.isTensor();
    if ((inferred.isKnown() && !inferred.isTensor()) || !(declared || isConstant)) {
        page.form.fact(Form::tr("Type"), inferred.isKnown() ? typeLabel(inferred) : Form::tr("unknown"));
        return;
    }
    QComboBox* dtype = dtypeBox(value.type.isTensor() ? value.type.dtype : inferred.dtype);
    QObject::connect(dtype, &QComboBox::activated, dtype, [&document = page.document, id, dtype] {
        document.edit(
            [id, chosen = chosenDType(*dtype)](const Model& model) { return edits::setDType(model, id, chosen); });
    });
    page.form.row(Form::tr("Dtype"), dtype);
    if (isConstant) {
        page.form.fact(Form::tr("Shape"),
                       inferred.shape ? displayText(shapeText(*inferred.shape)) : Form::tr("unknown"));
        return;
    }
    page.form.row(Form::tr("Shape"),
                  page.editField(shapeFieldText(value.type.shape), Form::tr("any rank"),
                                 [id](const Model& model, const QString& text) {
                                     return edits::setShape(model, id, parseShapeField(text));
                                 }),
                  Form::tr("numbers, names, or ? for any size"));
    if (inferred != value.type) {
        page.form.fact(Form::tr("Inferred"), typeLabel(inferred));
    }
}

void addData(const Page& page, ValueId id, const Datum& data) {
    page.form.section(Form::tr("Data"));
    if (fitsInField(data)) {
        page.form.row(
            Form::tr("Value"),
            page.editField(fieldText(data), {}, [id, type = data.type()](const Model& model, const QString& text) {
                return edits::setWeight(model, id, parseField(text, type));
            }));
    } else if (!data.isTensor()) {
        page.form.fact(Form::tr("Value"), displayText(datumText(data, 1000)));
    }
    if (data.isTensor()) {
        page.form.fact(Form::tr("Size"), sizeText(data.tensor()));
        page.form.fact(Form::tr("Stored"), storageText(data.tensor()));
    }
    page.form.row({}, Form::link({theme::icon("edit", theme::Color::MutedText), Form::tr("Replace…")},
                                 [&document = page.document, id, panel = page.panel] {
                                     prompts::setConstant(document, id, panel);
                                 }));
    if (data.isTensor() && !data.tensor().isMissing()) {
        page.form.row({}, Form::link({theme::icon("export", theme::Color::MutedText), Form::tr("Export…")},
                                     [&document = page.document, id, panel = page.panel] {
                                         prompts::exportWeight(document, id, panel);
                                     }));
    }
}

} // namespace

void fillValuePage(const Page& page, ValueId id) {
    const Value& value = page.model()[id];
    const Datum* constant = constantOf(page.model(), id);
    page.form.title(valueLabel(page.model(), id), roleText(value), page.selectionMenu);
    page.addProblems({}, id);
    page.form.row(Form::tr("Name"), page.editField(displayText(value.name), Form::tr("unnamed"),
                                                   [id](const Model& model, const QString& text) {
                                                       return edits::renameValue(model, id, text.toStdString());
                                                   }));
    addType(page, id, constant != nullptr);
    if (constant || value.constant) {
        addData(page, id, constant ? *constant : *value.constant);
    }
    page.form.section(Form::tr("Connections"));
    if (value.producer) {
        page.form.row(Form::tr("made by"), page.linkTo(value.producer));
    }
    page.addUses(id, Form::tr("used by"));
    if (value.uses.empty()) {
        page.form.note(Form::tr("Nothing uses it."));
    }
}

} // namespace graphloupe
