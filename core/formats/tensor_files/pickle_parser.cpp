#include "core/base/text.h"
#include "core/formats/tensor_files/pickle.h"
#include "core/ir/packed_bits.h"

#include <bit>
#include <unordered_map>

namespace graphloupe {
namespace {

/// As Python's `pickletools` lists them.
enum class PickleOpcode : std::uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    Pop = '0',
    PopMark = '1',
    Dup = '2',
    BinBytes = 'B',
    ShortBinBytes = 'C',
    BinFloat = 'G',
    Int = 'I',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    None = 'N',
    BinPersId = 'Q',
    Reduce = 'R',
    BinString = 'T',
    ShortBinString = 'U',
    BinUnicode = 'X',
    EmptyList = ']',
    Append = 'a',
    Build = 'b',
    Global = 'c',
    Appends = 'e',
    BinGet = 'h',
    LongBinGet = 'j',
    Obj = 'o',
    BinPut = 'q',
    LongBinPut = 'r',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDict = '}',
    Proto = 0x80,
    NewObj,
    Tuple1 = 0x85,
    Tuple2,
    Tuple3,
    NewTrue,
    NewFalse,
    Long1,
    Long4,
    ShortBinUnicode,
    BinUnicode8,
    BinBytes8,
    EmptySet,
    AddItems,
    FrozenSet,
    NewObjEx,
    StackGlobal,
    Memoize,
    Frame,
    ByteArray8,
    ReadOnlyBuffer = 0x98,
};

/// Reads in pieces, since gigabytes of weights may follow a pickle that does not say how long it is.
class PickleInput {
public:
    explicit PickleInput(const ByteRange& bytes) : bytes_(bytes) {}

    std::uint64_t position() const { return position_; }

    /// Valid until the next call.
    std::string_view take(std::uint64_t count) {
        if (count > bytes_.size() - position_) {
            fail("it is cut short");
        }
        if (position_ + count > pieceStart_ + piece_.size()) {
            pieceStart_ = position_;
            piece_ = bytes_.read(position_, std::max<std::uint64_t>(count, 1 << 16));
        }
        position_ += count;
        return piece_.view().substr(position_ - count - pieceStart_, count);
    }

    std::uint64_t takeNumber(int bytes) {
        return readBits(reinterpret_cast<const std::byte*>(take(bytes).data()), bytes * 8, 0);
    }

    std::string takeCounted(int countBytes) { return std::string(take(takeNumber(countBytes))); }

    std::string takeLine() {
        std::string line;
        for (char c = take(1)[0]; c != '\n'; c = take(1)[0]) {
            line += c;
        }
        return line;
    }

private:
    const ByteRange& bytes_;
    Bytes piece_;
    std::uint64_t pieceStart_ = 0;
    std::uint64_t position_ = 0;
};

/// From two's complement, the lowest byte first.
Datum pickledInteger(std::string_view bytes) {
    if (bytes.size() > sizeof(std::int64_t)) {
        return Datum::ofSymbol(fmt::format("<an integer of {} bytes>", bytes.size()));
    }
    std::int64_t number = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    std::ranges::copy(bytes, reinterpret_cast<char*>(&number));
    return Datum::ofInt(number);
}

Datum pickledFloat(std::string_view bigEndian) {
    std::array<char, sizeof(double)> bytes{};
    std::ranges::reverse_copy(bigEndian, bytes.begin());
    return Datum::ofFloat(std::bit_cast<double>(bytes));
}

} // namespace

class Pickle::Parser {
public:
    Parser(const ByteRange& bytes, std::vector<Part>& parts) : in_(bytes), parts_(parts) {}

    Id parse() {
        std::uint64_t start = 0;
        try {
            for (;; start = in_.position()) {
                const auto opcode = static_cast<PickleOpcode>(in_.takeNumber(1));
                if (opcode == PickleOpcode::Stop) {
                    return pop();
                }
                perform(opcode);
            }
        } catch (const Error& error) {
            fail("the pickle cannot be read at byte {}: {}", start, error.what());
        }
    }

    std::uint64_t position() const { return in_.position(); }

private:
    using Kind = Part::Kind;

    void perform(PickleOpcode opcode) {
        using enum PickleOpcode;
        switch (opcode) {
        case Proto: in_.take(1); break;
        case Frame: in_.take(8); break;
        case ReadOnlyBuffer: break;

        case Mark: marks_.push_back(stack_.size()); break;
        case Pop: pop(); break;
        case PopMark: popMarked(); break;
        case Dup: stack_.push_back(top()); break;
        case BinPut: memo_[in_.takeNumber(1)] = top(); break;
        case LongBinPut: memo_[in_.takeNumber(4)] = top(); break;
        case Memoize: memo_.insert_or_assign(memo_.size(), top()); break;
        case BinGet: recall(in_.takeNumber(1)); break;
        case LongBinGet: recall(in_.takeNumber(4)); break;

        case None: pushPlain({}); break;
        case NewTrue:
        case NewFalse: pushPlain(Datum::ofBool(opcode == NewTrue)); break;
        case BinInt: pushPlain(pickledInteger(in_.take(4))); break;
        case BinInt1:
        case BinInt2: pushPlain(Datum::ofInt(std::int64_t(in_.takeNumber(opcode == BinInt1 ? 1 : 2)))); break;
        case Long1:
        case Long4: pushPlain(pickledInteger(in_.takeCounted(opcode == Long1 ? 1 : 4))); break;
        case Int: pushDecimal(in_.takeLine()); break;
        case BinFloat: pushPlain(pickledFloat(in_.take(8))); break;
        case ShortBinBytes:
        case ShortBinString:
        case ShortBinUnicode: pushPlain(Datum::ofString(in_.takeCounted(1))); break;
        case BinBytes:
        case BinString:
        case BinUnicode: pushPlain(Datum::ofString(in_.takeCounted(4))); break;
        case BinBytes8:
        case ByteArray8:
        case BinUnicode8: pushPlain(Datum::ofString(in_.takeCounted(8))); break;

        case EmptyTuple: push(Kind::Tuple, {}); break;
        case Tuple1: push(Kind::Tuple, popLast(1)); break;
        case Tuple2: push(Kind::Tuple, popLast(2)); break;
        case Tuple3: push(Kind::Tuple, popLast(3)); break;
        case Tuple: push(Kind::Tuple, popMarked()); break;
        case EmptyList:
        case EmptySet: push(Kind::List, {}); break;
        case FrozenSet: push(Kind::List, popMarked()); break;
        case EmptyDict: push(Kind::Dict, {}); break;
        case Append: append(popLast(1)); break;
        case Appends:
        case AddItems: append(popMarked()); break;
        case SetItem: setItems(popLast(2)); break;
        case SetItems: setItems(popMarked()); break;

        case Global: {
            const std::string module = in_.takeLine();
            pushPlain(Datum::ofSymbol(module + '.' + in_.takeLine()));
            break;
        }
        case StackGlobal: pushGlobal(popLast(2)); break;
        case NewObjEx: pop(); [[fallthrough]];
        case NewObj:
        case Reduce: pushCall(popLast(2)); break;
        case Obj: pushOldStyleInstance(popMarked()); break;
        case Build: setState(pop()); break;
        case BinPersId: push(Kind::Persistent, popLast(1)); break;
        default: fail("0x{:02X} is no instruction of protocols 2 to 5", static_cast<int>(opcode));
        }
    }

    void requireOperands(std::size_t count) const {
        if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) {
            fail("an instruction lacks its operands");
        }
    }

    Id top() const {
        requireOperands(1);
        return stack_.back();
    }

    Id pop() { return popLast(1)[0]; }

    std::vector<Id> popLast(std::size_t count) {
        requireOperands(count);
        std::vector<Id> last(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
        stack_.resize(stack_.size() - count);
        return last;
    }

    std::vector<Id> popMarked() {
        if (marks_.empty()) {
            fail("an instruction lacks its mark");
        }
        std::vector<Id> marked = popLast(stack_.size() - marks_.back());
        marks_.pop_back();
        return marked;
    }

    void push(Kind kind, std::vector<Id> items) {
        stack_.push_back(parts_.size());
        parts_.push_back({.kind = kind, .items = std::move(items)});
    }

    void pushPlain(Datum value) {
        push(Kind::Plain, {});
        parts_.back().plain = std::move(value);
    }

    /// Python 2 wrote integers of more than 32 bits so.
    void pushDecimal(const std::string& digits) {
        const auto number = parseInt(digits);
        if (!number) {
            fail("an integer is damaged");
        }
        pushPlain(Datum::ofInt(*number));
    }

    void pushGlobal(const std::vector<Id>& names) {
        // The names may be recalled any number of times, so their length must not count each time.
        constexpr std::size_t longestName = 500;
        const auto name = [&](Id id) { return parts_[id].plain.text().substr(0, longestName); };
        pushPlain(Datum::ofSymbol(name(names[0]) + '.' + name(names[1])));
    }

    void pushCall(const std::vector<Id>& calleeAndArguments) {
        pushPlain({});
        push(Kind::Call, {calleeAndArguments[0], calleeAndArguments[1], pop()});
    }

    void pushOldStyleInstance(const std::vector<Id>& classAndArguments) {
        if (classAndArguments.empty()) {
            fail("an instance has no class");
        }
        push(Kind::Tuple, {classAndArguments.begin() + 1, classAndArguments.end()});
        pushCall({classAndArguments[0], pop()});
    }

    void recall(std::uint64_t index) {
        const auto found = memo_.find(index);
        if (found == memo_.end()) {
            fail("it refers to an object {} that it has not made", index);
        }
        stack_.push_back(found->second);
    }

    /// The top of the stack, which must be of that kind or a call's result.
    Part& receiver(Kind kind) {
        Part& part = parts_[top()];
        if (part.kind != kind && part.kind != Kind::Call) {
            fail("it fills an object that holds nothing of the kind");
        }
        return part;
    }

    void append(const std::vector<Id>& items) { std::ranges::copy(items, back_inserter(receiver(Kind::List).items)); }

    void setItems(const std::vector<Id>& pairs) {
        if (pairs.size() % 2 != 0) {
            fail("a key has no value");
        }
        std::ranges::copy(pairs, back_inserter(receiver(Kind::Dict).pairs));
    }

    void setState(Id state) { receiver(Kind::Call).items[2] = state; }

    PickleInput in_;
    std::vector<Part>& parts_;
    std::vector<Id> stack_;
    std::vector<std::size_t> marks_;
    std::unordered_map<std::uint64_t, Id> memo_;
};

Pickle::Pickle(const ByteRange& bytes) {
    Parser parser(bytes, parts_);
    root_ = parser.parse();
    byteCount_ = parser.position();
}

} // namespace graphloupe
