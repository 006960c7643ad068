#pragma once

#include "core/formats/byte_range.h"
#include "core/ir/datum.h"

#include <functional>
#include <optional>
#include <vector>

namespace graphloupe {

/// One of Python's pickles, of protocol 2 to 5, as data: nothing that it names is imported or called.
class Pickle {
public:
    /// What the pickle asks Python to do.
    struct Call {
        /// Of the class or function, with its module.
        std::string name;
        std::vector<Datum> arguments;
        /// What `__setstate__` would get.
        Datum state;
    };

    struct Meanings {
        /// Of a persistent id, which stands for something outside the pickle.
        std::function<Datum(const Datum&)> ofPersistent;
        /// Nothing for a call that it does not know.
        std::function<std::optional<Datum>(const Call&)> ofCall;
    };

    /// Reads the one that `bytes` begin with.
    explicit Pickle(const ByteRange& bytes);

    std::uint64_t byteCount() const { return byteCount_; }
    /// Bytes become strings, sets lists, and classes and functions symbols. An unknown call becomes an object, with its
    /// arguments under 0, 1 and so on, and then its items and fields. Where something holds itself, it holds a symbol.
    Datum value(const Meanings& meanings = {}) const;

private:
    class Parser;
    class Converter;
    using Id = std::size_t;

    /// Later instructions fill what earlier ones made, so parts name each other by position.
    struct Part {
        enum class Kind : std::uint8_t { Plain, Tuple, List, Dict, Call, Persistent };

        Kind kind = Kind::Plain;
        Datum plain;
        /// Of a call: the callee, the arguments and the state, and then what was appended.
        std::vector<Id> items;
        /// Keys and values in turn.
        std::vector<Id> pairs;
    };

    std::vector<Part> parts_;
    Id root_ = 0;
    std::uint64_t byteCount_ = 0;
};

} // namespace graphloupe
