#pragma once

#include "core/edit/rewriter.h"

#include <functional>

/// Which constants are worth computing, in any dialect. Sizes are in bytes, as doubles since they may be absurd.
namespace graphloupe::simplification {

/// What it takes in a file.
double storedBytes(const Datum& datum);

/// How much larger a pass may still make the model.
class Growth {
public:
    static PassOption option();
    Growth(const Model& model, const PassArguments& arguments);

    double left() const { return left_; }
    /// False, and nothing is taken, where that is too much. What is negative is given back.
    bool take(double bytes);
    /// Tells the user, if anything has been left as it was for its size.
    void reportRefusal(Rewriter& rewriter) const;

    bool hasRefused = false;

private:
    double left_;
};

/// Connected nodes of one graph that read only constants.
struct Fold {
    /// In an order that runs.
    std::vector<NodeId> nodes;
    /// Those that something else uses.
    std::vector<ValueId> results;
    /// Of the results, as far as their types tell.
    double expectedBytes = 0;
    /// Of the nodes, and of the constants that only they read.
    double freedBytes = 0;

    /// Given the data of its results.
    double growth(std::span<const Datum> data) const;
};

using TypeOf = std::function<const Type&(ValueId)>;

/// Groups `nodes`, which are in an order that runs and read only constants and each other. What their types show to be
/// too large is left out, and the rest is taken from `growth`.
std::vector<Fold> planFolds(const Model& model, const std::vector<NodeId>& nodes, const TypeOf& typeOf, Growth& growth);
/// Runs of them whose results fit in memory together.
std::vector<std::span<const Fold>> inBatches(std::span<const Fold> folds);

} // namespace graphloupe::simplification
