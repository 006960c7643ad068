#pragma once

#include "app/cli/run_report.h"
#include "core/formats/tensor_files/tensor_files.h"

#include <functional>

namespace graphloupe {

/// What a failed run has got so far never replaces an earlier result. Says so where `path` exists.
bool mayWriteAfterFailure(const std::filesystem::path& path);

/// Where `--save` puts values. It is made before the run, so that a path that cannot be written costs no wait.
class ValueOutput {
public:
    explicit ValueOutput(const std::string& path);

    /// See ValueRef for `asOutput`.
    using Fetch = std::function<Datum(ValueId value, bool asOutput)>;

    void write(const Fetch& fetch, const Model& model, const RunReport& report);

private:
    struct Item {
        ValueId value;
        bool isOutput = false;
        /// Its file in a folder, without the extension.
        std::string stem;
    };

    void writeArchive(const Fetch& fetch, const Model& model, const std::vector<Item>& items);
    void writeFolder(const Fetch& fetch, const Model& model, const std::vector<Item>& items) const;

    std::filesystem::path path_;
    std::optional<NpzWriter> archive_;
};

} // namespace graphloupe
