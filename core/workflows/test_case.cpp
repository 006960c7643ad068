#include "core/workflows/test_case.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/fresh_names.h"
#include "core/formats/save.h"
#include "core/formats/tensor_files/tensor_files.h"

#include <QTemporaryDir>

namespace graphloupe {
namespace {

void createFolder(const std::filesystem::path& folder) {
    if (std::error_code error; !std::filesystem::create_directories(folder, error) && error) {
        fail("cannot create {}: {}", folder.string(), error.message());
    }
}

void renameFolder(const std::filesystem::path& from, const std::filesystem::path& to) {
    std::error_code error;
    if (std::filesystem::rename(from, to, error); error) {
        fail("cannot rename {} to {}: {}", from.string(), to.string(), error.message());
    }
}

void writeCaseData(const TestCase& test, std::span<const Datum> outputs, const std::filesystem::path& folder) {
    const Model& model = *test.model;
    const auto write = [&](std::string_view stem, std::size_t index, ValueId value, const Datum& datum) {
        writeValueProto(folder / fmt::format("{}_{}.pb", stem, index), model[value].name, datum, model[value].type);
    };
    createFolder(folder);
    std::vector<ValueId> inputs = dataInputs(model);
    std::ranges::copy_if(model[model.entry].inputs, std::back_inserter(inputs),
                         [&](ValueId input) { return model[input].constant.has_value(); });
    std::size_t count = 0;
    for (const ValueId input : inputs) {
        if (const Datum* datum = givenInput(model, input, test.setup)) {
            write("input", count++, input, *datum);
        }
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        write("output", index, model[model.entry].outputs.at(index), outputs[index]);
    }
}

/// Under a name that ONNX's test runners pass over.
std::filesystem::path moveAside(const std::filesystem::path& data) {
    for (int number = 1;; ++number) {
        std::filesystem::path aside = data.parent_path() / fmt::format("earlier_data_{}", number);
        if (!std::filesystem::exists(std::filesystem::symlink_status(aside))) {
            renameFolder(data, aside);
            return aside;
        }
    }
}

} // namespace

void feedInput(Model& model, ValueId input, const Datum& datum, RunSetup& setup) {
    if (const std::string& name = model[input].name; name.empty() || setup.inputs.contains(name)) {
        model.edit(input).name = edits::FreshNames(model).forValue("input");
    }
    setup.inputs[model[input].name] = datum;
}

Format caseFormat(const Model& model) {
    if (&model.dialect() == exportFormat().dialect) {
        return exportFormat().format;
    }
    const std::vector<Format> formats = saveFormats(model);
    if (formats.empty()) {
        fail("{} cannot be saved", formatInfo(model.format).title);
    }
    return formats.front();
}

SavedCase casePaths(const std::filesystem::path& folder, Format format) {
    return {(folder / "model").replace_extension(formatInfo(format).extension), folder / "test_data_set_0"};
}

SavedCase saveTestCase(const TestCase& test, std::span<const Datum> outputs, const std::filesystem::path& folder,
                       Format format, Progress& progress) {
    SavedCase saved = casePaths(folder, format);
    createFolder(folder);
    // The data gets its name last and all at once, so an error leaves no mix of two cases.
    const QTemporaryDir drafts(QString::fromStdU16String((folder / ".graphloupe-XXXXXX").u16string()));
    if (!drafts.isValid()) {
        fail("cannot write into {}: {}", folder.string(), drafts.errorString().toStdString());
    }
    const std::filesystem::path draft = std::filesystem::path(drafts.path().toStdU16String()) / "data";
    writeCaseData(test, outputs, draft);
    saved.notes = lossesOnSave(*test.model, format);
    for (const UnusedDataFile& file : saveModel(*test.model, saved.model, format, progress)) {
        saved.notes.push_back(fmt::format("{} no longer uses {} ({}), which stays", saved.model.string(),
                                          file.path.string(), byteCountText(file.size)));
    }
    if (std::filesystem::exists(std::filesystem::symlink_status(saved.data))) {
        saved.notes.push_back(
            fmt::format("the earlier {} is now {}", saved.data.string(), moveAside(saved.data).string()));
    }
    renameFolder(draft, saved.data);
    return saved;
}

} // namespace graphloupe
