#pragma once

#include "core/edit/history.h"
#include "core/formats/read.h"

#include <QString>

namespace graphloupe {

/// Where a model comes from: all that it takes to read it again.
struct Origin {
    std::filesystem::path path;
    /// In place of a file: the clipboard, standard input, the example.
    std::shared_ptr<const std::string> bytes;
    /// What to call it where there is no path. Empty for pasted text that has yet to be read.
    QString name;
    ReadOptions options;
    /// A recovered state of the model, which is read in place of `path` that one time.
    std::filesystem::path copy;

    /// In place of a file: a part that was extracted from another tab, with the steps that led to it.
    std::shared_ptr<const History> history;

    static Origin ofBytes(std::string bytes, QString name);

    QString title() const;
    Model read(Progress& progress) const;
};

} // namespace graphloupe
