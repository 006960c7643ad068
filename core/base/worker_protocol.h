#pragma once

#include <cstdint>
#include <string_view>

/// The messages between a RunClient and its worker. Each is a Header and then its arguments, as WireWriter writes them.
namespace graphloupe {

enum class Message : std::uint64_t {
    // To the worker, with no answer. The first two take effect even while it is busy.
    Interrupt,
    Breakpoints,
    HiddenNodes,
    Model,
    Setup,
    Stop,

    // Commands, which are answered with a RunState.
    State,
    Resume,
    StepInto,
    StepOver,
    StepOut,
    StepPast,
    StepBack,
    Seek,
    RunToNode,
    FindFirstNan,
    Recover,
    ReplaceValue,
    SupplyResults,
    ClearReplacements,

    // Questions. The first four read values.
    Summarize,
    Query,
    Fetch,
    FetchMany,
    Types,
    TimeColdSteps,
    Profile,
    Measure,
    Timeline,
    Service,

    // From the worker.
    Answer,
    Error,
    /// Comes before the rerun, so that the client has it should the worker die.
    Replacement,
};

struct Header {
    Message message = Message::Error;
    std::uint64_t size = 0;

    std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

} // namespace graphloupe
