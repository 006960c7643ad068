#include "widgets/debugger/run_choices.h"

#include "core/base/error.h"
#include "core/run/open_sizes.h"
#include "core/workflows/input_binding.h"
#include "widgets/common/plain_text.h"

#include <QCryptographicHash>
#include <QFileInfo>
#include <QSettings>

namespace graphloupe {
namespace {

constexpr int storedVersion = 1;
std::optional<int> overridingMiB;

QString settingsKey(const Model& model) {
    const std::string identity = !model.path.empty() ? QFileInfo(toQString(model.path)).absoluteFilePath().toStdString()
                                 : model.sourceText  ? *model.sourceText
                                 : model.entry       ? model[model.entry].name
                                                     : std::string();
    return "inputs/" + QCryptographicHash::hash(identity, QCryptographicHash::Sha1).toHex();
}

template <typename Enum>
Enum enumUpTo(const QVariant& stored, Enum last) {
    return static_cast<Enum>(std::clamp(stored.toInt(), 0, static_cast<int>(last)));
}

QVariantMap toStored(const ValueChoice& choice) {
    QVariantMap stored{{"source", static_cast<int>(choice.source)},
                       {"literal", QString::fromStdString(choice.literal)},
                       {"file", toQString(choice.file)},
                       {"resize", static_cast<int>(choice.image.resize)},
                       {"layout", static_cast<int>(choice.image.layout)},
                       {"preset", QString::fromStdString(choice.image.preset)},
                       {"generator", static_cast<int>(choice.generator.kind)},
                       {"low", choice.generator.low},
                       {"high", choice.generator.high}};
    if (const auto& sizes = choice.generator.sizes) {
        QVariantList list;
        for (const qlonglong size : *sizes) {
            list << size;
        }
        stored["sizes"] = list;
    }
    return stored;
}

ValueChoice fromStored(const QVariantMap& stored) {
    ValueChoice choice{
        enumUpTo(stored["source"], ValueChoice::Source::Generator),
        stored["literal"].toString().toStdString(),
        toPath(stored["file"].toString()),
        {enumUpTo(stored["resize"], ImageOptions::Resize::Pad),
         enumUpTo(stored["layout"], ImageOptions::Layout::ChannelsLast), stored["preset"].toString().toStdString()},
        {enumUpTo(stored["generator"], Generator::Kind::Count), stored["low"].toDouble(), stored["high"].toDouble()}};
    if (stored.contains("sizes")) {
        choice.generator.sizes.emplace();
        for (const QVariant& size : stored["sizes"].toList()) {
            choice.generator.sizes->push_back(size.toLongLong());
        }
    }
    return choice;
}

} // namespace

void RunChoices::overrideMemory(std::uint64_t bytes) {
    overridingMiB = static_cast<int>(std::clamp<std::uint64_t>(bytes >> 20, 1, INT_MAX));
}

RunChoices RunChoices::load(const Model& model) {
    const QSettings settings;
    RunChoices choices{.widen = settings.value("run/widen").toBool(),
                       .memoryMiB = overridingMiB.value_or(settings.value("run/memoryMiB").toInt())};
    const QVariantMap stored = settings.value(settingsKey(model)).toMap();
    if (stored["version"] != storedVersion) {
        return choices;
    }
    for (const auto& [name, choice] : stored["inputs"].toMap().toStdMap()) {
        choices.inputs[name.toStdString()] = fromStored(choice.toMap());
    }
    for (const auto& [symbol, size] : stored["dims"].toMap().toStdMap()) {
        choices.dims[symbol.toStdString()] = size.toLongLong();
    }
    choices.weights = toPath(stored["weights"].toString());
    choices.seed = stored["seed"].toULongLong();
    return choices;
}

void RunChoices::store(const Model& model) const {
    QVariantMap storedInputs;
    for (const auto& [name, choice] : inputs) {
        storedInputs[QString::fromStdString(name)] = toStored(choice);
    }
    QVariantMap storedDims;
    for (const auto& [symbol, size] : dims) {
        storedDims[QString::fromStdString(symbol)] = qlonglong{size};
    }
    QSettings settings;
    settings.setValue("run/widen", widen);
    if (overridingMiB != memoryMiB) {
        overridingMiB.reset();
        settings.setValue("run/memoryMiB", memoryMiB);
    }
    settings.setValue(settingsKey(model), QVariantMap{{"version", storedVersion},
                                                      {"inputs", storedInputs},
                                                      {"dims", storedDims},
                                                      {"weights", toQString(weights)},
                                                      {"seed", qulonglong{seed}}});
}

PreparedSetup prepareSetup(const Model& model, const RunChoices& choices) {
    PreparedSetup prepared{
        {.seed = choices.seed, .widen = choices.widen, .memory = static_cast<std::uint64_t>(choices.memoryMiB) << 20}};
    RunSetup& setup = prepared.setup;
    for (const std::string& symbol : symbolicDimensions(model)) {
        if (choices.dims.contains(symbol)) {
            setup.dims[symbol] = choices.dims.at(symbol);
        }
    }
    const auto attempt = [&](ValueId subject, const auto& work) {
        try {
            work();
        } catch (const Error& error) {
            prepared.errors[subject] = error.what();
        }
    };
    for (const ValueId input : model[model.entry].inputs) {
        const std::string& name = model[input].name;
        const auto found = choices.inputs.find(name);
        if (found != choices.inputs.end()) {
            attempt(input, [&] { bindInput(setup, model, input, found->second, readImageInput); });
        }
    }
    if (!choices.weights.empty()) {
        attempt({}, [&] { bindWeights(setup, model, choices.weights); });
    }
    attempt({}, [&] { addForcedSizes(model, setup); });
    return prepared;
}

RunSetup requireSetup(const Model& model, const RunChoices& choices) {
    PreparedSetup prepared = prepareSetup(model, choices);
    if (!prepared.errors.empty()) {
        fail("fix the Inputs panel first: {}", prepared.errors.begin()->second);
    }
    return std::move(prepared.setup);
}

} // namespace graphloupe
