#pragma once

#include "core/base/atomic_file.h"
#include "core/base/progress.h"
#include "core/ir/model.h"

#include <functional>
#include <list>
#include <map>
#include <tuple>

namespace graphloupe {

/// Where a writer saves to, and what it must know of the model that is there now.
struct SaveTarget {
    std::filesystem::path path;
    /// Whether `NAME.data` may be given to new data if no file has that name. It may not where a model is known that
    /// has used the name, or a sibling of such a model would be handed weights that are not its own.
    bool mayUsePlainName = true;
};

/// The file of weights that goes with a model being saved. No file is ever replaced or deleted for it, so the model at
/// that path, and any other, stays whole.
class DataFile {
public:
    /// Is given the data file's name. It may be called again, with another name and file.
    using ModelWriter = std::function<void(const std::string& location, AtomicFile& model)>;

    explicit DataFile(SaveTarget target);

    /// Streams the tensor's bytes, unless the same stretch of the same file is here already, and gives their offset.
    std::uint64_t append(const Tensor& tensor, Progress& progress);
    /// Names the data `NAME.data` or else by its content, or finds that a file of such a name holds these very bytes.
    /// Then replaces the model. Gives the data's paths.
    std::vector<std::filesystem::path> commitWith(const ModelWriter& writeModel, Progress& progress);

private:
    /// Runtimes look for the data beside the path that they were given, so a link into another folder needs two.
    struct Copy {
        Copy(const std::filesystem::path& place, const std::filesystem::path& model);

        std::filesystem::path folder;
        AtomicFile file;
    };

    void write(std::string_view bytes);
    std::string candidateName(std::uint32_t attempt) const;
    bool tryName(const std::string& name, bool mayBeNew, const ModelWriter& writeModel, Progress& progress);

    SaveTarget target_;
    std::list<Copy> copies_;
    std::uint32_t checksum_ = 0;
    std::map<std::tuple<const SourceFile*, std::uint64_t, std::uint64_t>, std::uint64_t> offsets_;
};

} // namespace graphloupe
