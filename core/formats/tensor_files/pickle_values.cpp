#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/tensor_files/pickle.h"

#include <QString>

namespace graphloupe {
namespace {

struct PickledFields {
    std::vector<Datum> keys;
    std::vector<Datum> items;

    void add(Datum key, Datum item) {
        keys.push_back(std::move(key));
        items.push_back(std::move(item));
    }

    void addNumbered(const std::vector<Datum>& numbered) {
        for (const Datum& item : numbered) {
            add(Datum::ofInt(std::ssize(keys)), item);
        }
    }

    /// From a dict, or from a list of pairs.
    void addAll(const Datum& mapping) {
        for (std::size_t i = 0; i < mapping.items().size(); ++i) {
            const Datum& item = mapping.items()[i];
            if (mapping.is(Datum::Kind::Dict)) {
                add(mapping.keys()[i], item);
            } else if (item.items().size() == 2) {
                add(item.items()[0], item.items()[1]);
            } else {
                fail("an item of a dict is no pair");
            }
        }
    }

    void addState(const Datum& state) {
        if (state.is(Datum::Kind::Dict)) {
            addAll(state);
        } else if (!state.isNone()) {
            add(Datum::ofString("state"), state);
        }
    }
};

/// What Python's own library pickles as a call.
std::optional<Datum> builtInValue(const Pickle::Call& call) {
    const auto isBuiltIn = [&](std::string_view names) {
        const std::size_t dot = call.name.find('.');
        return isAmong(call.name.substr(0, dot), "builtins __builtin__") && isAmong(call.name.substr(dot + 1), names);
    };
    const std::vector<Datum>& arguments = call.arguments;
    if (call.name == "_codecs.encode" && arguments.size() == 2 && arguments[1] == Datum::ofString("latin1")) {
        return Datum::ofString(QString::fromStdString(arguments[0].text()).toLatin1().toStdString());
    }
    if (isBuiltIn("bytes bytearray") && arguments.size() <= 1) {
        return Datum::ofString(arguments.empty() ? "" : arguments[0].text());
    }
    if (isBuiltIn("set frozenset") && arguments.size() == 1) {
        return Datum::ofList(arguments[0].items());
    }
    return std::nullopt;
}

} // namespace

class Pickle::Converter {
public:
    Converter(const Pickle& pickle, const Meanings& meanings)
        : parts_(pickle.parts_), meanings_(meanings), results_(parts_.size()),
          allowance_(limits::objectParts + 4 * pickle.byteCount()) {}

    Datum convert(Id id) {
        Result& result = results_[id];
        if (result.isUnderWay) {
            return Datum::ofSymbol("<an object that holds this one>");
        }
        if (result.value) {
            spend(result.cost);
            reach(depth_ + result.height);
            return *result.value;
        }
        const std::uint64_t allowanceBefore = allowance_;
        const int deepestBefore = std::exchange(deepest_, 0);
        reach(++depth_);
        result.isUnderWay = true;
        result.value = valueOf(parts_[id]);
        result.isUnderWay = false;
        spend(1);
        result.cost = allowanceBefore - allowance_;
        result.height = deepest_ - --depth_;
        deepest_ = std::max(deepest_, deepestBefore);
        return *result.value;
    }

private:
    /// A part is converted once, but counts as often as it is held, since whoever walks the value meets it that often.
    struct Result {
        std::optional<Datum> value;
        std::uint64_t cost = 0;
        int height = 0;
        bool isUnderWay = false;
    };

    void spend(std::uint64_t cost) {
        if (cost > allowance_) {
            fail("the pickle repeats its objects into more than {} parts, which is the limit", limits::objectParts);
        }
        allowance_ -= cost;
    }

    void reach(int depth) {
        if (depth > limits::textNesting) {
            fail("the pickle's objects are nested more than {} deep", limits::textNesting);
        }
        deepest_ = std::max(deepest_, depth);
    }

    std::vector<Datum> convertAll(std::span<const Id> ids) {
        std::vector<Datum> values;
        values.reserve(ids.size());
        for (const Id id : ids) {
            values.push_back(convert(id));
        }
        return values;
    }

    void addPairs(const Part& part, PickledFields& fields) {
        for (std::size_t i = 0; i < part.pairs.size(); i += 2) {
            Datum key = convert(part.pairs[i]);
            fields.add(std::move(key), convert(part.pairs[i + 1]));
        }
    }

    Datum valueOf(const Part& part) {
        switch (part.kind) {
        case Part::Kind::Plain:
            if (part.plain.is(Datum::Kind::String) || part.plain.is(Datum::Kind::Symbol)) {
                constexpr std::size_t bytesPerPart = 64;
                spend(part.plain.text().size() / bytesPerPart);
            }
            return part.plain;
        case Part::Kind::Tuple: return Datum::ofTuple(convertAll(part.items));
        case Part::Kind::List: return Datum::ofList(convertAll(part.items));
        case Part::Kind::Dict: {
            PickledFields fields;
            addPairs(part, fields);
            return Datum::ofDict(std::move(fields.keys), std::move(fields.items));
        }
        case Part::Kind::Persistent: {
            const Datum id = convert(part.items[0]);
            return meanings_.ofPersistent ? meanings_.ofPersistent(id) : id;
        }
        case Part::Kind::Call: return resultOf(part);
        }
        return {};
    }

    Datum resultOf(const Part& part) {
        const Datum callee = convert(part.items[0]);
        Call call{callee.is(Datum::Kind::Symbol) ? callee.text() : "object", convert(part.items[1]).items()};
        PickledFields fields;
        if (isAmong(call.name, "collections.OrderedDict collections.Counter collections.defaultdict")) {
            if (!call.arguments.empty() && call.name != "collections.defaultdict") {
                fields.addAll(call.arguments[0]);
            }
            addPairs(part, fields);
            return Datum::ofDict(std::move(fields.keys), std::move(fields.items));
        }
        call.state = convert(part.items[2]);
        if (const auto known = builtInValue(call)) {
            return *known;
        }
        if (const auto known = meanings_.ofCall ? meanings_.ofCall(call) : std::nullopt) {
            return *known;
        }
        fields.addNumbered(call.arguments);
        fields.addNumbered(convertAll(std::span(part.items).subspan(3)));
        addPairs(part, fields);
        // A dict that mirrors its items as attributes, as a model's output often does, would show them twice.
        if (part.pairs.empty()) {
            fields.addState(call.state);
        }
        return Datum::ofObject(std::move(call.name), std::move(fields.keys), std::move(fields.items));
    }

    const std::vector<Part>& parts_;
    const Meanings& meanings_;
    std::vector<Result> results_;
    std::uint64_t allowance_;
    int depth_ = 0;
    int deepest_ = 0;
};

Datum Pickle::value(const Meanings& meanings) const {
    return Converter(*this, meanings).convert(root_);
}

} // namespace graphloupe
