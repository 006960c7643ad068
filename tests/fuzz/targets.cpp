#include "tests/fuzz/targets.h"

#include "core/analysis/check.h"
#include "core/analysis/weight_tree.h"
#include "core/base/error.h"
#include "core/edit/edit.h"
#include "core/formats/limit_checks.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/mindspore/text_dumps.h"
#include "core/formats/onnx/binary.h"
#include "core/formats/onnx/printed/formats.h"
#include "core/formats/onnx/text/reader.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/formats/stored_tensors.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/formats/tensor_files/weight_file.h"
#include "core/formats/torch_export/archive/archive.h"
#include "core/formats/torch_export/text/text.h"
#include "core/formats/torch_mlir/torch_mlir.h"
#include "core/formats/torchscript_text/torchscript_text.h"
#include "core/ir/elements.h"

#include <fstream>

namespace graphloupe::test {
namespace {

namespace fs = std::filesystem;

void orRefused(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error&) {
        return;
    }
}

void readEnds(const Tensor& tensor) {
    orRefused([&] {
        elementText(tensor, 0);
        elementText(tensor, tensor.elementCount() - 1);
    });
}

void use(const Model& model) {
    requireWithinLimits(model);
    forEachTensor(model, [](const Tensor& tensor, NodeId, ValueId) { readEnds(tensor); });
    checkModel(model, inferShapes(model));
    // This runs the writer.
    lossesOnSave(model, saveFormats(model).at(0));
}

/// Without the cleaning of pastes, which would take most of the time.
void readDumps(std::string_view bytes) {
    const auto text = std::make_shared<const std::string>(bytes);
    for (const TextFormat& format : {mindspore::textFormat(), fx::textFormat(), torchScriptTextFormat(),
                                     torchMlirFormat(), onnx_format::textFormat(), onnx_format::printedTextFormat()}) {
        if (const std::vector<Dump> dumps = format.findDumps(*text); !dumps.empty()) {
            Model model;
            model.format = dumps.back().format;
            model.sourceText = text;
            format.read(model, dumps.back(), Progress::unwatched());
            return use(model);
        }
    }
}

void readPaste(std::string_view bytes) {
    // An archive is read by libtorch, in the worker.
    if (!bytes.starts_with("PK") && bytes.find("PTMF") != 4) {
        use(readModelFromMemory(std::string(bytes)));
    }
}

FuzzTarget binaryReader(bool (*recognises)(const ByteSource&),
                        Model (*read)(const ByteSource&, const ReadOptions&, Progress&)) {
    return [=](std::string_view bytes) {
        if (const ByteSource source{.memory = Bytes::fromString(std::string(bytes))}; recognises(source)) {
            use(read(source, {}, Progress::unwatched()));
        }
    };
}

/// The checksums of stored entries are not compared, so a change within the JSON reaches its reader.
FuzzTarget programReader(const fs::path& path) {
    return [path](std::string_view bytes) {
        fs::remove(path);
        std::ofstream(path, std::ios::binary) << bytes;
        if (std::optional<Model> model = fx::readArchive({SourceFile::open(path)}, {}, Progress::unwatched())) {
            model->path = path;
            use(*model);
            lossesOnSave(*model, formatNamed("fx-text"));
        }
    };
}

FuzzTarget tensorReader(const fs::path& path) {
    return [path](std::string_view bytes) {
        // A new file each time, since some file systems flush one that is truncated.
        fs::remove(path);
        std::ofstream(path, std::ios::binary) << bytes;
        orRefused([&] { readWeights(path); });
        orRefused(
            [&] { totalsText(WeightTree(readWeightFile(path).value_or(WeightFile()).entries, "a").branches[0]); });
        for (const auto kind : {Type::Kind::Unknown, Type::Kind::List, Type::Kind::Dict, Type::Kind::Optional}) {
            orRefused([&] {
                for (const NamedDatum& named : readTensorFile(path, Type::of(kind))) {
                    datumText(named.value);
                    readEnds(asTensor(named.value).value_or(Tensor()));
                }
            });
        }
    };
}

FuzzTarget scriptRunner(const fs::path& seeds) {
    std::vector<Model> models;
    for (const char* name : {"net.onnxtext", "net.txt", "net.mlir", "net.ir", "program.txt"}) {
        models.push_back(readModel(seeds / name));
    }
    return [models](std::string_view bytes) {
        // Files have their own target.
        if (bytes.find("\"file\"") != std::string_view::npos) {
            return;
        }
        const std::vector<Edit> edits = parseEditScript(bytes);
        for (Model model : models) {
            // One by one, so that a refused edit does not hide those after it.
            for (const Edit& edit : edits) {
                orRefused([&] { model = applyEdits(model, {&edit, 1}); });
            }
            orRefused([&] { use(model); });
        }
    };
}

void writeTensorSeeds(const fs::path& folder) {
    const Datum numbers = Datum::ofTensor(tensorFromInts(DType::Int16, {2, 3}, Sizes{1, 2, 3, 4, 5, -6}));
    const Datum words = Datum::ofTensor(Tensor::fromStrings({2}, {"größe", ""}));
    for (const std::string extension : {".npy", ".npz", ".pb"}) {
        writeTensorFile(folder / ("numbers" + extension), "x", numbers);
        writeTensorFile(folder / ("words" + extension), "x", words);
    }
    writeValueProto(folder / "list.pb", "x", Datum::ofList({numbers, numbers}));
    writeValueProto(folder / "map.pb", "x", Datum::ofDict({Datum::ofInt(1)}, {numbers}));

    const auto withLength = [](const std::string& text, std::size_t width) {
        return static_cast<char>(text.size()) + std::string(width - 1, '\0') + text;
    };
    std::ofstream(folder / "fortran.npy", std::ios::binary)
        << "\x93NUMPY\1" << '\0' << withLength("{'descr': '>c8', 'fortran_order': True, 'shape': (2, 1, 2)}", 2)
        << std::string(32, 'a');
    std::ofstream(folder / "w.safetensors", std::ios::binary)
        << withLength(R"({"__metadata__":{},"w":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]}})", 8) << "abcd";
    std::ofstream(folder / "w.ckpt", std::ios::binary)
        << '\n'
        << withLength("\n\1w\x12" + withLength("\x08\2\x12\5Int16\x1A\4abcd", 1), 1);
}

/// With a weight that is large enough to be cut out of its message.
void saveWithWeight(const fs::path& seed, const fs::path& folder, Format format) {
    Model model = readModel(seed);
    const std::string name = seed.filename().string();
    saveModel(model, folder / (name + ".small"), format);
    const Datum weight = Datum::ofTensor(filledTensor(DType::Float32, {260}, 0).loaded());
    model.addOutput(model.entry, model.addConstant(model.entry, "large", weight));
    saveModel(model, folder / (name + ".large"), format);
}

} // namespace

FuzzTarget fuzzTarget(std::string_view name, const fs::path& seeds, const fs::path& scratch) {
    const FuzzTarget target = name == "text"      ? readDumps
                              : name == "paste"   ? readPaste
                              : name == "onnx"    ? binaryReader(onnx_format::isBinaryOnnx, onnx_format::readBinaryOnnx)
                              : name == "mindir"  ? binaryReader(mindspore::isMindIr, mindspore::readMindIr)
                              : name == "tensors" ? tensorReader(scratch / "tensor")
                              : name == "pt2"     ? programReader(scratch / "program.pt2")
                              : name == "edits"   ? scriptRunner(seeds)
                                                  : FuzzTarget();
    if (!target) {
        fail("there is no fuzz target '{}'", name);
    }
    return [target](std::string_view bytes) { orRefused([&] { target(bytes); }); };
}

void writeSeeds(std::string_view name, const fs::path& seeds, const fs::path& folder) {
    if (name == "onnx") {
        saveWithWeight(seeds / "net.onnxtext", folder, formatNamed("onnx"));
    } else if (name == "mindir") {
        saveWithWeight(seeds / "net.ir", folder, formatNamed("mindir"));
        saveWithWeight(seeds / "net.dat", folder, formatNamed("mindir"));
    } else if (name == "tensors") {
        writeTensorSeeds(folder);
        fs::copy(seeds / "torch", folder, fs::copy_options::overwrite_existing | fs::copy_options::recursive);
    } else if (name == "pt2") {
        fs::copy(seeds / "../../core/formats/torch_export/releases", folder, fs::copy_options::overwrite_existing);
        saveModel(readModel(seeds / "program.txt"), folder / "program.pt2", formatNamed("torch-export"));
    } else if (name == "edits") {
        fs::copy(seeds / "edits", folder, fs::copy_options::overwrite_existing | fs::copy_options::recursive);
    } else {
        fs::copy(seeds, folder, fs::copy_options::overwrite_existing | fs::copy_options::recursive);
        const Model model = readModel(seeds / "net.onnxtext");
        saveModel(model, folder / "net.json", formatNamed("onnx-json"));
        saveModel(model, folder / "net.prototxt", formatNamed("onnx-prototext"));
    }
}

} // namespace graphloupe::test
