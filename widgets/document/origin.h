#pragma once

#include "core/formats/read.h"

#include <QString>

namespace graphloupe {

/// Where a model comes from: all that it takes to read it again.
struct Origin {
    std::filesystem::path path;
    /// In place of a file: the clipboard, standard input, the example.
    std::shared_ptr<const std::string> bytes;
    /// What to call it where there is no path.
    QString name;
    ReadOptions options;
    /// A recovered state of the model, which is read in place of `path` that one time.
    std::filesystem::path copy;

    static Origin ofBytes(std::string bytes, QString name);

    QString title() const;
    Model read(Progress& progress) const;
};

} // namespace graphloupe
