#include "core/formats/external_data.h"

#include "core/base/error.h"
#include "core/base/open_files.h"
#include "core/base/source_file.h"
#include "core/base/text.h"

#include <algorithm>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

bool climbsOut(const fs::path& relative) {
    return relative.empty() || relative.has_root_path() || *relative.lexically_normal().begin() == "..";
}

} // namespace

FileData ExternalFiles::find(const std::string& location, std::uint64_t offset, std::uint64_t length) {
    std::shared_ptr<const SourceFile>& file = files_[location];
    if (!file) {
        // Some exporters write a file for each weight.
        if (files_.size() == 2) {
            allowManyOpenFiles();
        }
        file = SourceFile::open(resolve(location));
    }
    if (offset > file->size() || length > file->size() - offset) {
        fail("the data file '{}' has {} bytes, too few for {} bytes at offset {}", printable(location), file->size(),
             length, offset);
    }
    return {file, offset, length};
}

fs::path ExternalFiles::resolve(const std::string& location) const {
    if (location.empty() || location.find('\0') != std::string::npos) {
        fail("its external data has no usable location");
    }
    if (climbsOut(location)) {
        fail("the data file '{}' is outside the model's folder, and is not read", printable(location));
    }
    if (modelPath_.empty()) {
        fail("the data file '{}' cannot be found, as the model did not come from a folder", printable(location));
    }
    std::error_code error;
    const std::array folders{fs::weakly_canonical(modelPath_.parent_path(), error),
                             fs::weakly_canonical(modelPath_, error).parent_path()};
    for (const fs::path& folder : folders) {
        const fs::path target = fs::canonical(folder / location, error);
        if (error) {
            continue;
        }
        if (std::ranges::all_of(folders,
                                [&](const fs::path& base) { return climbsOut(target.lexically_relative(base)); })) {
            fail("the data file '{}' is a link that leads out of the model's folder, and is not read",
                 printable(location));
        }
        return folder / location;
    }
    fail("the data file '{}' is missing from {}", printable(location), modelPath_.parent_path().string());
}

} // namespace graphloupe
