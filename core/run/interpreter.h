#pragma once

#include "core/base/worker_position.h"
#include "core/run/replacement.h"
#include "core/run/stand_ins.h"
#include "core/run/trace.h"

namespace graphloupe {

/// One run of a program, forwards, a step at a time. It knows no format and does not recurse.
class Interpreter {
public:
    struct Options {
        std::uint64_t seed = 0;
        std::vector<Replacement> replacements;
        /// A run from before an edit, whose results are taken over where they still hold.
        std::shared_ptr<const Trace> earlier;
        /// How many steps to remember.
        std::size_t capacity = 1;
        WorkerPosition* workerPosition = nullptr;
        StandIns standIns;
    };
    struct Failure {
        std::string message;
        /// The input, weight or operand that could not be had.
        ValueId value;
    };

    Interpreter(std::shared_ptr<Program> program, Options options);

    /// Without `arguments`, the inputs come from the engine's setup.
    void start(std::optional<RunValues> arguments = std::nullopt);
    bool canAdvance() const { return !finished_ && !failure_; }
    /// Begins the next step, and ends it unless it runs a graph.
    void advance();
    /// The next step is known to be fatal.
    void refuse(std::string message) { failure_ = {std::move(message)}; }

    const std::shared_ptr<Trace>& trace() const { return trace_; }
    /// The next step, or the one that failed. Null after the last, and where no node is at fault.
    const Location& next() const { return next_; }
    const std::optional<Failure>& failure() const { return failure_; }
    std::uint64_t computedSteps() const { return computedSteps_; }
    std::uint64_t reusedSteps() const { return reusedSteps_; }
    bool hasMutated() const { return hasMutated_; }
    bool hasDrawnRandom() const { return hasDrawnRandom_; }

    /// Computes it again if its data was dropped.
    RunValue valueOf(const RecordPtr& record);
    /// Of a run that has finished.
    RunValues outputs();
    /// Runs the kernel of a cold step again, where that is harmless, and counts what the first time took longer
    /// as warm-up.
    void timeAgain(const Location& location);

private:
    /// A node whose graphs are running.
    struct Call {
        Location location;
        std::unique_ptr<Activation> activation;
        /// Its operands, and the results of the last graph, which it may hand on unchanged.
        std::vector<RecordPtr> operands;
        std::vector<RecordPtr> results;
        bool hasMadeUpOperand = false;
        bool hasSeenMadeUp = false;
        double secondsAtStart = 0;
    };

    template <typename Work>
    void guarded(Work work);
    void publishPosition(const Location& location, std::uint64_t position);

    void execute();
    bool takeSupplied(const Node& node);
    bool takeEarlier(const Node& node);
    void runKernel(const Node& node);
    void endStep(const Location& location, std::span<RecordPtr> outputs);
    void findNextStep();
    void resumeCall(RunValues results);
    void enter(const GraphCall& request, Call* call);
    RunValues leave();

    RecordPtr operand(const Scope& frame, ValueId value);
    RunValue operandValue(const RecordPtr& record, ValueId value);
    void feed(const Location& location, const Kernel& kernel, RunValues& operands);
    RecordPtr passOn(Call& call, RunValue value);
    void bind(Frame& frame, ValueId value, RecordPtr record);
    RecordPtr replacementRecord(ValueId value, const Datum& datum);
    std::uint64_t seedOf(const Location& location) const;

    // In recompute.cpp.
    std::optional<std::vector<Location>> stepsToRepeat(const RecordPtr& record) const;
    void repeat(const std::vector<Location>& steps, const RecordPtr& wanted);
    RunValue replayFor(const Record& record) const;

    std::shared_ptr<Program> program_;
    const Model& model_;
    Options options_;
    std::shared_ptr<Trace> trace_;
    std::optional<RunValues> arguments_;

    Scope top_;
    std::vector<Call> calls_;
    Location next_;
    bool finished_ = false;
    std::optional<Failure> failure_;
    ValueId wanted_;

    double seconds_ = 0;
    std::uint64_t computedSteps_ = 0;
    std::uint64_t reusedSteps_ = 0;
    bool hasMutated_ = false;
    bool hasDrawnRandom_ = false;

    /// In a replay: the value that it is for, and its record once the run has got there.
    ValueRef sought_;
    std::optional<RunValue> found_;

    // Of the step at hand; members only to spare allocations.
    std::vector<RecordPtr> records_;
    RunValues values_;
};

} // namespace graphloupe
