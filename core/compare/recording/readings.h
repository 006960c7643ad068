#pragma once

#include "core/compare/recording/recording.h"
#include "core/run/inputs.h"

namespace graphloupe {

/// One way to take a recorded tensor as a value of the model.
struct Reading {
    enum class Layout : std::uint8_t { Same, ChannelsLast, ChannelsFirst };

    DType dtype = DType::Unknown;
    /// The value's.
    Sizes sizes;
    Layout layout = Layout::Same;

    /// Shares the tensor's data.
    RecordedValue applyTo(const RecordedTensor& recorded, ValueId value) const;
    /// `float16, channels-last`. Empty where nothing had to be assumed.
    std::string assumed(const RecordedTensor& recorded) const;

    static auto fields(auto& self) { return std::tie(self.dtype, self.sizes, self.layout); }
};

/// For each axis as it is stored, the value's. Empty where a tensor of that rank has no such layout.
std::vector<std::int64_t> storedAxes(Reading::Layout layout, std::size_t rank);

/// The readings that fit the size or the shape, the plainest first.
std::vector<Reading> readingsAs(const RecordedTensor& recorded, DType dtype, const Sizes& sizes);

/// A few elements from all over a tensor.
class Glimpse {
public:
    explicit Glimpse(const RecordedValue& tensor);

    /// Whether it could be anybody's.
    bool isUniform() const;
    /// 0 where they are equal, and at most 1, which unrelated tensors come near. Both have as many elements.
    double distanceTo(const Glimpse& other) const;

private:
    std::vector<double> numbers_;
    /// The sum of the squared distances from the mean.
    double spread_ = 0;
};

} // namespace graphloupe
