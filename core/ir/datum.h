#pragma once

#include "core/ir/ids.h"
#include "core/ir/tensor.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace graphloupe {

/// Anything that an attribute, a constant or a computed value can be. It never changes, and is cheap to copy.
class Datum {
public:
    enum class Kind : std::uint8_t {
        None,
        Bool,
        Int,
        Float,
        String,
        Tensor,
        List,
        Tuple,
        Dict,   ///< keys() and items()
        Object, ///< An instance of the class text(), with the fields keys() and items().
        Graph,  ///< A nested graph, or a function used as a value.
        Type,
        Symbol, ///< Text that means something to its format alone: an enumerator, a monad, an affine map.
    };

    Datum() = default;
    static Datum ofBool(bool flag);
    static Datum ofInt(std::int64_t number);
    static Datum ofFloat(double number);
    static Datum ofString(std::string bytes);
    static Datum ofTensor(Tensor tensor);
    /// `itemType` tells what an empty list would hold.
    static Datum ofList(std::vector<Datum> items, Type itemType = {});
    static Datum ofInts(std::span<const std::int64_t> numbers);
    static Datum ofFloats(std::span<const double> numbers);
    static Datum ofTuple(std::vector<Datum> items);
    static Datum ofDict(std::vector<Datum> keys, std::vector<Datum> items);
    static Datum ofObject(std::string className, std::vector<Datum> keys, std::vector<Datum> items);
    static Datum ofGraph(GraphId graph);
    static Datum ofType(Type type);
    static Datum ofSymbol(std::string text);

    Kind kind() const { return kind_; }
    bool is(Kind kind) const { return kind_ == kind; }
    bool isNone() const { return kind_ == Kind::None; }
    bool isTensor() const { return kind_ == Kind::Tensor; }
    bool isNumber() const { return kind_ == Kind::Bool || kind_ == Kind::Int || kind_ == Kind::Float; }
    bool hasItems() const { return kind_ >= Kind::List && kind_ <= Kind::Object; }

    // Each of these throws an Error when asked of another kind. Bools serve as ints, and ints as bools and floats.
    bool asBool() const;
    std::int64_t asInt() const;
    double asFloat() const;
    std::vector<std::int64_t> asInts() const;
    std::vector<double> asFloats() const;
    /// Of a string, a symbol or an object.
    const std::string& text() const;
    const Tensor& tensor() const;
    const std::vector<Datum>& items() const;
    /// The same. For a list that `appended` made, `items` has to copy them and this does not.
    std::span<const Datum> itemsInPlace() const;
    const std::vector<Datum>& keys() const;
    const Type& itemType() const;
    GraphId graph() const;
    const Type& asType() const;

    /// This list with one more item. The two share the others, so n items in a row cost O(n) with every version kept.
    Datum appended(Datum item) const;

    /// Whether both stem from the same tensor or container, as opposed to being merely equal.
    bool isCopyOf(const Datum& other) const { return payload_ && payload_ == other.payload_; }
    /// The type of a value that holds this.
    Type type() const;
    /// Compares floats and tensors bit by bit, so a NaN equals itself.
    bool operator==(const Datum& other) const;

private:
    struct Container;
    Datum(Kind kind, std::int64_t bits, std::shared_ptr<const void> payload = {});
    void require(bool holds, std::string_view wanted) const;
    const Container& container() const;

    Kind kind_ = Kind::None;
    std::int64_t bits_ = 0;
    std::shared_ptr<const void> payload_;
};

/// One line for people, cut to about `limit` bytes. A small tensor in memory shows its elements, any other its type.
std::string datumText(const Datum& datum, std::size_t limit = 200);

struct NamedDatum {
    /// Empty where the file gives none.
    std::string name;
    Datum value;
};

} // namespace graphloupe
