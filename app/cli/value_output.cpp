#include "app/cli/value_output.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/open_files.h"

#include <QString>

#include <list>
#include <set>

namespace graphloupe {

bool mayWriteAfterFailure(const std::filesystem::path& path) {
    std::error_code error;
    const bool exists = std::filesystem::exists(path, error);
    if (exists) {
        fmt::print(stderr, "note: the run did not finish, so {} stays as it was\n", path.string());
    }
    return !exists;
}

ValueOutput::ValueOutput(const std::string& path) : path_(path) {
    if (path.ends_with('/') || std::filesystem::is_directory(path_)) {
        if (std::error_code error; !std::filesystem::create_directories(path_, error) && error) {
            fail("cannot create {}: {}", path, error.message());
        }
    } else if (QString::fromStdString(path).endsWith(".npz", Qt::CaseInsensitive)) {
        archive_.emplace(path_);
    } else {
        fail("--save takes a file that ends in .npz, or a folder that ends in /, not '{}'", path);
    }
}

void ValueOutput::write(const Fetch& fetch, const Model& model, const RunReport& report) {
    std::vector<Item> items;
    for (const ReportedValue& output : report.outputs) {
        items.push_back({output.value, true, fmt::format("output_{}", output.index)});
    }
    for (const ReportedValue& entry : report.values) {
        // ONNX has no message for a tuple, an object or a closure.
        if (archive_ || entry.summary.type.isTensor()) {
            items.push_back({entry.value, false, fmt::format("value_{}", entry.index)});
        }
    }
    if (report.state.status == RunStatus::Failed) {
        const auto isFree = [&](const Item& item) { return mayWriteAfterFailure(path_ / (item.stem + ".pb")); };
        if (!(archive_ ? mayWriteAfterFailure(path_) : std::ranges::all_of(items, isFree)) || items.empty()) {
            return;
        }
    }
    if (archive_) {
        writeArchive(fetch, model, items);
    } else {
        writeFolder(fetch, model, items);
    }
}

void ValueOutput::writeArchive(const Fetch& fetch, const Model& model, const std::vector<Item>& items) {
    std::set<ValueId> written;
    for (const Item& item : items) {
        if (const std::string& name = model[item.value].name; written.insert(item.value).second) {
            archive_->add(name.empty() ? item.stem : name, fetch(item.value, item.isOutput));
        }
    }
    archive_->finish();
}

/// All files are on the disk before the first is replaced, so that an error leaves no mix of two runs.
void ValueOutput::writeFolder(const Fetch& fetch, const Model& model, const std::vector<Item>& items) const {
    allowManyOpenFiles();
    std::list<AtomicFile> files;
    for (const Item& item : items) {
        const Value& value = model[item.value];
        AtomicFile& file = files.emplace_back(path_ / (item.stem + ".pb"));
        file.write(valueProtoBytes(value.name, fetch(item.value, item.isOutput), value.type));
        file.flush();
    }
    for (AtomicFile& file : files) {
        file.commit();
    }
}

} // namespace graphloupe
