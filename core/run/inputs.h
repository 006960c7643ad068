#pragma once

#include "core/ir/model.h"

#include <map>
#include <string>
#include <tuple>

/// What a run starts from. Files are read by the caller, since the worker may open none.
namespace graphloupe {

/// A recipe for a tensor that nobody gave.
struct Generator {
    enum class Kind : std::uint8_t {
        Uniform,  ///< From `low` to `high`; for integers both are included.
        Normal,   ///< With the mean `low` and the standard deviation `high`.
        Constant, ///< All `low`.
        Count,    ///< `low`, `low` + 1 and so on along the last axis.
    };

    Kind kind = Kind::Normal;
    double low = 0;
    double high = 1;
    /// Replaces the declared shape.
    std::optional<Sizes> sizes;

    static auto fields(auto& self) { return std::tie(self.kind, self.low, self.high, self.sizes); }
    bool operator==(const Generator&) const = default;
};

/// What another program computed for one of the model's values.
struct RecordedValue {
    ValueId value;
    Datum stored;
    /// For each axis of the value, the one of `stored`. Empty where they are in the same order.
    std::vector<std::int64_t> axes;

    static auto fields(auto& self) { return std::tie(self.value, self.stored, self.axes); }
    bool operator==(const RecordedValue&) const = default;
};

struct RunSetup {
    /// By the names of the entry graph's inputs.
    std::map<std::string, Datum> inputs;
    /// For inputs that are not given. The rest get suggestedGenerator.
    std::map<std::string, Generator> generators;
    /// Sizes of symbolic dimensions. Others are those of a given input with the same symbol, or defaultDimension.
    /// `x[0]` names the first dimension of the input x.
    std::map<std::string, std::int64_t> dims;
    /// By name, for weights that the file left out or that a dump lists as inputs.
    std::map<std::string, Datum> weights;
    std::uint64_t seed = 0;
    /// Keeps float16 results as float32 between nodes, as ONNX Runtime does when it runs a whole model.
    bool widen = false;
    /// Bytes of values to keep; 0 for a quarter of the machine's memory.
    std::uint64_t memory = 0;
    /// 0 for one per core.
    int threads = 0;
    /// Some of the back end's `optimizers`.
    std::vector<std::string> disabledOptimizers;
    /// For the back end that computes nothing, and gives these instead.
    std::vector<RecordedValue> recorded;

    static auto fields(auto& self) {
        return std::tie(self.inputs, self.generators, self.dims, self.weights, self.seed, self.widen, self.memory,
                        self.threads, self.disabledOptimizers, self.recorded);
    }
};

/// The symbols in the shapes of the entry graph's inputs, each once; `x[0]` for a dimension without one.
std::vector<std::string> symbolicDimensions(const Model& model);
std::int64_t defaultDimension(std::string_view symbol);

/// What suits the input's use: token ids inside the embedding table, masks of ones.
Generator suggestedGenerator(const Model& model, ValueId input);
/// `integers from 0 to 30521`.
std::string generatorText(const Generator& generator, DType dtype);

/// What the user's program and checkpoints call an input or a weight, where the file decorates that name.
std::string sourceName(const Model& model, ValueId value);
/// Its own name where `setup.weights` has that, and otherwise its sourceName.
std::string weightName(const Model& model, ValueId value, const RunSetup& setup);
/// From `setup.inputs`, or else from `setup.weights`. Null where it is in neither.
const Datum* givenInput(const Model& model, ValueId input, const RunSetup& setup);
/// Throws an Error where `given` has another dtype, rank or fixed size than the input declares, in a dialect
/// that enforces that.
void checkInput(const Model& model, ValueId input, const Datum& given);
/// With every open dimension in `dims`, so that generating one input need not look at all the others.
RunSetup withSettledSizes(const Model& model, RunSetup setup);
/// The value that a run with this setup makes for an input of the entry graph that is not given.
Datum generateInput(const Model& model, ValueId input, const RunSetup& setup);

/// `stored` with its missing tensors taken from `setup.weights` by `name` (the fields of an object by `name.field`),
/// or else generated from the seed and the name, which sets `madeUp`.
Datum completeWeight(const Datum& stored, std::string_view name, const RunSetup& setup, bool& madeUp);

/// The bytes of values that a run with this setup keeps.
std::uint64_t memoryBudget(const RunSetup& setup);

} // namespace graphloupe
