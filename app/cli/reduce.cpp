#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/run_options.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/workflows/shrink/shrink.h"

#include <nlohmann/json.hpp>

#include <csignal>

namespace graphloupe {
namespace {

/// While it lives, Ctrl-C and other requests to end only cancel. They take effect when it ends.
class DeferredInterruptions {
public:
    DeferredInterruptions() {
        for (auto& [signal, handler] : earlier_) {
            handler = std::signal(signal, [](int received) {
                pending_ = received;
                progress.cancel();
            });
            if (handler == SIG_IGN) {
                std::signal(signal, SIG_IGN);
            }
        }
    }
    DeferredInterruptions(const DeferredInterruptions&) = delete;
    DeferredInterruptions& operator=(const DeferredInterruptions&) = delete;
    ~DeferredInterruptions() {
        std::fflush(stdout);
        for (const auto& [signal, handler] : earlier_) {
            std::signal(signal, handler);
        }
        if (pending_ != 0) {
            std::raise(pending_);
        }
    }

    static inline Progress progress;

private:
    static inline std::atomic<int> pending_ = 0;
    std::map<int, void (*)(int)> earlier_{{SIGINT, nullptr}, {SIGTERM, nullptr}, {SIGHUP, nullptr}};
};

void declareReduceOptions(Arguments& arguments) {
    declareModelSource(arguments);
    arguments.addOption({"o", "output"}, "FOLDER", "Where to write the small model and its inputs.");
    arguments.addOption({"while"}, "WHAT", "What counts as failing: fails, nan, inf or differs.");
    arguments.addOption({"check"}, "COMMAND", "Instead: a command that exits with other than 0 on the model at {}.");
    arguments.addOption({"message"}, "TEXT",
                        "With fails or --check: the error or the output must also contain this text.");
    arguments.addOption({"backend-b"}, "NAME",
                        "With --while: what runs the model: " + backEndNames() +
                            ". The default is the first, and with differs the second.");
    arguments.addOption({"backend-a"}, "NAME", "With differs: what gives the right values (default: the first).");
    declareTolerances(arguments);
    declareRunInputs(arguments);
    arguments.addFlag("json", "Print the result as JSON.");
}

Symptom::Kind readSymptomKind(const Arguments& arguments) {
    using Kind = Symptom::Kind;
    if (arguments.has("while") == arguments.has("check")) {
        fail("say what counts as failing with either --while fails|nan|inf|differs or --check 'COMMAND {{}}'");
    }
    if (arguments.has("check")) {
        return Kind::Check;
    }
    const std::map<std::string, Kind> kinds{
        {"fails", Kind::Fails}, {"nan", Kind::Nan}, {"inf", Kind::Inf}, {"differs", Kind::Differs}};
    const auto found = kinds.find(arguments.required("while"));
    if (found == kinds.end()) {
        fail("--while takes fails, nan, inf or differs, not '{}'", printable(arguments.required("while")));
    }
    return found->second;
}

Symptom readSymptom(const Arguments& arguments) {
    using Kind = Symptom::Kind;
    const Kind kind = readSymptomKind(arguments);
    const auto allow = [&](const char* option, bool fits, std::string_view where) {
        if (arguments.has(option) && !fits) {
            fail("--{} has an effect only with {}", option, where);
        }
    };
    for (const char* option : {"backend-a", "rtol", "atol"}) {
        allow(option, kind == Kind::Differs, "--while differs");
    }
    allow("backend-b", kind != Kind::Check, "--while");
    allow("message", kind == Kind::Fails || kind == Kind::Check, "--while fails or --check");
    Symptom symptom{.kind = kind,
                    .backEnd = arguments.text("backend-b").value_or(""),
                    .referenceBackEnd = arguments.text("backend-a").value_or(""),
                    .message = arguments.text("message").value_or("")};
    readTolerances(arguments, symptom.options);
    if (kind == Kind::Check) {
        symptom.command.emplace(arguments.required("check"));
    }
    return symptom;
}

void printShrunkJson(const ShrinkResult& result) {
    fmt::print("{}\n", jsonText({{"model", result.saved.model.string()},
                                 {"data", result.saved.data.string()},
                                 {"nodes", result.nodes},
                                 {"nodes_before", result.nodesBefore},
                                 {"inputs", result.inputs},
                                 {"failure", result.failure.text},
                                 {"cures", result.failure.cures},
                                 {"tries", result.tries},
                                 {"finished", result.isFinished},
                                 {"notes", result.notes}}));
}

void printShrunkText(const ShrinkResult& result) {
    constexpr std::size_t mostListed = 20;
    fmt::print("{}\n", result.summary());
    for (std::size_t index = 0; result.nodes.size() <= mostListed && index < result.nodes.size(); ++index) {
        fmt::print("  {}\n", result.nodes[index]);
    }
    fmt::print("saved {} and {}, after {} tries\n", result.saved.model.string(), result.saved.data.string(),
               result.tries);
}

} // namespace

ExitStatus reduceCommand(Arguments& arguments) {
    declareReduceOptions(arguments);
    arguments.parse();
    ShrinkRequest request{.symptom = readSymptom(arguments), .folder = arguments.required("output")};
    const auto model = std::make_shared<const Model>(openModelSource(arguments));
    printDiagnostics(*model, model->diagnostics);
    request.test = {model, readRunSetup(arguments, *model)};
    request.onSmaller = [](std::size_t nodes) {
        fmt::print(stderr, "fails with {} node{}\n", nodes, nodes == 1 ? "" : "s");
    };

    const DeferredInterruptions interruptions;
    const ShrinkResult result = shrinkModel(request, DeferredInterruptions::progress);
    printInventedData(*model, request.test.setup, {.generatedInputs = result.generatedInputs});
    for (const std::string& note : result.notes) {
        fmt::print(stderr, "note: {}\n", note);
    }
    if (arguments.has("json")) {
        printShrunkJson(result);
    } else {
        printShrunkText(result);
    }
    return result.isFinished ? ExitStatus::Fine : ExitStatus::Unusable;
}

} // namespace graphloupe
