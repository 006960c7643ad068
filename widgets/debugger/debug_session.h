#pragma once

#include "core/analysis/effects.h"
#include "core/run/client.h"
#include "widgets/common/job.h"
#include "widgets/debugger/run_choices.h"
#include "widgets/document/document.h"
#include "widgets/tensor_view/tensor_source.h"

#include <set>

namespace graphloupe {

/// A document's run and all that the user has set up around it. Panels and actions share it.
class DebugSession : public QObject {
    Q_OBJECT

public:
    struct ListedBreakpoint {
        Breakpoint breakpoint;
        bool enabled = true;
    };

    explicit DebugSession(Document& document);

    Document& document() const { return document_; }
    const Model& model() const { return document_.model(); }
    /// For questions. Commands go through `command`.
    RunClient& client() { return client_; }
    const RunState& state() const { return client_.state(); }
    /// Also while input files are being read for it.
    bool isRunning() const { return state().status == RunStatus::Running || !waiting_.empty(); }
    bool isActive() const { return isRunning() || state().status != RunStatus::Idle; }
    bool isPreparing() const { return preparing_.isRunning(); }
    /// Whether there is a run that can be asked for values.
    bool isAtRest() const { return isActive() && !isRunning(); }

    /// Carries it out once the inputs are read. With `follow`, `runStopped` comes when the run has stopped again.
    void command(std::function<void(RunClient&)> action, bool follow = true);
    /// Reads the input files anew.
    void restart(bool andResume);
    void pause();
    void stop();

    const RunChoices& choices() const { return choices_; }
    /// A run that is under way returns to its place with them.
    void setChoices(RunChoices choices);
    /// Why the input's choice cannot be used, or empty. None stands for the weights.
    QString errorOf(ValueId input) const;

    const std::vector<ListedBreakpoint>& breakpoints() const { return breakpoints_; }
    void setBreakpoints(std::vector<ListedBreakpoint> breakpoints);
    void toggleBreakpoint(NodeId node);

    const std::vector<ValueId>& watches() const { return watches_; }
    void setWatched(ValueId value, bool watched);

    /// Which entry of the call stack the user looks at.
    std::size_t selectedFrame() const { return frame_; }
    void selectFrame(std::size_t index);
    /// The value as that frame sees it. With `asReturned`, as a finished run returns it or the current node receives
    /// it: an in-place operator may have changed it since it was computed.
    ValueRef refer(ValueId value, bool asReturned = false) const;
    bool hasValue(ValueId value) const;
    bool isGenerated(ValueId value) const;
    /// Good until the next `changed`.
    std::shared_ptr<TensorSource> sourceOf(ValueRef value);

    void replaceValue(ValueRef value, Datum replacement);
    /// For the current or failed node, one for each slot. They count as replaced.
    void supplyResults(std::vector<Datum> results);
    void clearReplacements();
    const std::set<ValueId>& replacedValues() const { return replaced_; }
    /// Those that are computed from a replaced one.
    const ValueSet& derivedValues() const { return derived_; }
    bool isReplaced(ValueId value) const { return replaced_.contains(value); }

    void tell(const QString& message, Severity severity = Severity::Note) const;

Q_SIGNALS:
    /// The run's state, the frame or the model: whatever was shown of values is out of date.
    void changed();
    /// The run rests where a command of the user's has led.
    void runStopped();
    void choicesChanged();
    /// `errorOf` is up to date. With `refused`, the errors have kept a command from being carried out.
    void choicesChecked(bool refused);
    void breakpointsChanged();
    void watchesChanged();
    void replacementsChanged();

private:
    void prepare();
    void usePrepared(PreparedSetup prepared);
    void followEdit(const Snapshot& before);
    void startAfresh();
    void noteState();
    void setReplaced(std::set<ValueId> values);

    Document& document_;
    RunClient client_;
    RunChoices choices_;
    std::map<ValueId, std::string> errors_;
    std::vector<ListedBreakpoint> breakpoints_;
    std::vector<ValueId> watches_;
    std::set<ValueId> replaced_;
    ValueSet derived_;
    std::vector<std::function<void(RunClient&)>> waiting_;
    Job preparing_;
    std::size_t frame_ = 0;
    bool following_ = false;
};

} // namespace graphloupe
