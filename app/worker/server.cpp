#include "app/worker/server.h"

#include "core/analysis/tensor_query.h"
#include "core/base/confinement.h"
#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/base/parent_pipes.h"
#include "core/base/text.h"
#include "core/base/worker_position.h"
#include "core/base/worker_protocol.h"
#include "core/base/worker_service.h"
#include "core/catalog/worker/worker_catalog.h"
#include "core/ir/wire.h"
#include "core/run/session.h"

#include <condition_variable>

namespace graphloupe {
namespace {

class Server {
public:
    explicit Server(WorkerPosition& workerPosition)
        : workerPosition_(workerPosition), session_(makeProvider, &workerPosition) {}

    [[noreturn]] void run() {
        confineProcess();
        std::thread([this] { listen(); }).detach();
        while (true) {
            const auto [message, body] = take();
            try {
                handle(message, body);
            } catch (const std::bad_alloc&) {
                refuse(message, "there is not enough memory");
            } catch (const std::exception& error) {
                refuse(message, error.what());
            }
        }
    }

private:
    /// On a thread of its own, so that a pause gets through while a command runs.
    void listen() {
        for (Header header; pipes_.read(&header, sizeof header);) {
            std::string body(header.size, '\0');
            if (!pipes_.read(body.data(), body.size())) {
                break;
            }
            if (header.message == Message::Interrupt) {
                session_.setInterrupted(true);
            } else if (header.message == Message::Breakpoints) {
                session_.setBreakpoints(WireReader(body).next<std::vector<Breakpoint>>());
            } else {
                // An interrupt that came too late for the last command is not meant for the next.
                if (header.message != Message::HiddenNodes) {
                    session_.setInterrupted(false);
                }
                const std::scoped_lock lock(mutex_);
                inbox_.emplace_back(header.message, std::move(body));
                arrived_.notify_one();
            }
        }
        std::_Exit(0);
    }

    std::pair<Message, std::string> take() {
        std::unique_lock lock(mutex_);
        arrived_.wait(lock, [this] { return !inbox_.empty(); });
        auto first = std::move(inbox_.front());
        inbox_.pop_front();
        return first;
    }

    void send(Message message, std::string_view body) {
        workerPosition_.node = NodeId::none;
        if (!pipes_.write(Header{message, body.size()}.bytes()) || !pipes_.write(body)) {
            std::_Exit(0);
        }
    }

    void refuse(Message message, const std::string& error) {
        if (message < Message::State) {
            fault_ = error;
        } else {
            send(Message::Error, error);
        }
    }

    void handle(Message message, std::string_view body) {
        WireReader arguments(body);
        if (message < Message::State) {
            return takeNote(message, arguments);
        }
        if (!fault_.empty()) {
            throw Error(fault_);
        }
        if (message == Message::Service) {
            const auto [service, request] = splitServiceMessage(body);
            const auto report = [this](double fraction) { workerPosition_.fraction = static_cast<float>(fraction); };
            send(Message::Answer, serveRequest(service, request, report));
        } else if (message < Message::Summarize) {
            obey(message, arguments);
            send(Message::Answer, encode(session_.state()));
        } else {
            const std::string bytes = answer(message, arguments);
            // Afterwards, so that a write while the answer was made is noticed too.
            if (message < Message::Types) {
                session_.requireIntactFiles();
            }
            send(Message::Answer, bytes);
        }
    }

    void takeNote(Message message, WireReader& arguments) {
        switch (message) {
        case Message::HiddenNodes: return session_.setHiddenNodes(arguments.next<std::vector<NodeId>>());
        case Message::Setup: return session_.setSetup(arguments.next<RunSetup>());
        case Message::Model: return session_.setModel(std::make_shared<const Model>(arguments.next<Model>()));
        default: return session_.stop();
        }
    }

    void obey(Message message, WireReader& arguments) {
        switch (message) {
        case Message::Resume: return session_.resume();
        case Message::StepInto: return session_.stepInto();
        case Message::StepOver: return session_.stepOver();
        case Message::StepOut: return session_.stepOut();
        case Message::StepPast: return session_.stepPast(arguments.next<std::vector<NodeId>>());
        case Message::StepBack: return session_.stepBack();
        case Message::Seek: return session_.seek(arguments.next<std::uint64_t>());
        case Message::FindFirstNan: return session_.findFirstNan();
        case Message::ClearReplacements: return session_.clearReplacements();
        case Message::SupplyResults:
            return replace(session_.resultsOfCurrentNode(arguments.next<std::vector<Datum>>()));
        case Message::RunToNode: {
            const auto node = arguments.next<NodeId>();
            return session_.runToNode(node, arguments.next<bool>());
        }
        case Message::ReplaceValue: {
            const auto value = arguments.next<ValueRef>();
            return replace(session_.replacementOf(value, arguments.next<Datum>()));
        }
        case Message::Recover: {
            auto replacements = arguments.next<std::vector<Replacement>>();
            const auto position = arguments.next<std::uint64_t>();
            return session_.recover(std::move(replacements), position, arguments.next<std::string>());
        }
        default: return;
        }
    }

    void replace(Replacement replacement) {
        send(Message::Replacement, encode(replacement));
        session_.replace(std::move(replacement));
    }

    std::string answer(Message message, WireReader& arguments) {
        switch (message) {
        case Message::Fetch: return encode(session_.fetch(arguments.next<ValueRef>()));
        case Message::Types: return encode(session_.types());
        case Message::TimeColdSteps: return encode(session_.timeColdSteps(std::chrono::milliseconds(50)));
        case Message::Profile: return encode(session_.profile(arguments.next<bool>()));
        case Message::Measure: return encode(session_.measure(arguments.next<ProfileOptions>()));
        case Message::Summarize: {
            std::vector<ValueSummary> summaries;
            for (const ValueRef& value : arguments.next<std::vector<ValueRef>>()) {
                summaries.push_back(session_.summarize(value));
            }
            return encode(summaries);
        }
        case Message::Query: {
            const Datum value = session_.fetch(arguments.next<ValueRef>());
            return encode(answerQuery(value, arguments.next<TensorQuery>()));
        }
        case Message::FetchMany: {
            std::vector<Datum> values;
            for (const ValueId value : arguments.next<std::vector<ValueId>>()) {
                values.push_back(session_.fetch({value}));
            }
            return encode(values);
        }
        case Message::Timeline: {
            const auto first = arguments.next<std::uint64_t>();
            const auto count = arguments.next<std::uint64_t>();
            return encode(session_.timeline(first, count, arguments.next<NodeId>()));
        }
        default: throw Error("the worker was sent a message that it does not know");
        }
    }

    ParentPipes pipes_;
    WorkerPosition& workerPosition_;
    Session session_;
    /// A model or setup that could not be taken in, after which no answer would be right.
    std::string fault_;

    std::mutex mutex_;
    std::condition_variable arrived_;
    std::deque<std::pair<Message, std::string>> inbox_;
};

} // namespace

int runWorker(int argc, char** argv) {
    const std::optional<std::int64_t> descriptor = argc == 2 ? parseInt(argv[1]) : std::nullopt;
    if (!descriptor) {
        fmt::print(stderr, "graphloupe-worker runs kernels for graphloupe, which starts it.\n");
        return 2;
    }
    tuneProcessForKernels();
    registerRuntimes();
    const SharedPage page(static_cast<int>(*descriptor));
    Server(*static_cast<WorkerPosition*>(page.data())).run();
}

} // namespace graphloupe
