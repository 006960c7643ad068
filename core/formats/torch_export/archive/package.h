#pragma once

#include "core/formats/zip_directory.h"

#include <nlohmann/json_fwd.hpp>

#include <optional>

namespace graphloupe::fx {

/// The zip file of `torch.export.save`. Since PyTorch 2.8 it has one folder that may hold several programs; before
/// that, one program with its files at the top.
class Package {
public:
    /// Nothing where the source is no such archive.
    static std::optional<Package> open(const ByteSource& source);

    bool hasOldLayout() const { return root_.empty(); }
    std::uint64_t byteCount() const { return byteCount_; }
    /// The paths of all files, without the folder.
    std::vector<std::string> records() const;
    std::optional<ByteRange> find(std::string_view record) const;
    ByteRange contents(std::string_view record) const;

    /// That which `torch.export.load` gives comes first. Throws where there is none.
    std::vector<std::string> programNames() const;
    /// Spelt as today, whichever release wrote it.
    nlohmann::json program(const std::string& name) const;
    std::optional<ByteRange> sampleInputs(const std::string& name) const;

private:
    Package(ZipDirectory zip, std::string root, std::uint64_t byteCount);

    ZipDirectory zip_;
    std::string root_;
    std::uint64_t byteCount_;
};

/// Where today's layout keeps a program, and its sample inputs.
std::string programRecord(std::string_view name);
std::string samplesRecord(std::string_view name);

} // namespace graphloupe::fx
