#include "core/workflows/shrink/check_command.h"

#include "core/base/error.h"
#include "core/base/parent_pipes.h"
#include "core/base/text.h"

#include <QProcess>

#include <algorithm>
#include <csignal>
#include <optional>

namespace graphloupe {
namespace {

constexpr std::string_view pathMark = "{}";

std::vector<std::string> splitWords(std::string_view line) {
    std::vector<std::string> words;
    bool isInWord = false;
    char quote = 0;
    for (std::size_t index = 0; index < line.size(); ++index) {
        const char c = line[index];
        if (!quote && (c == ' ' || c == '\t' || c == '\n')) {
            isInWord = false;
            continue;
        }
        if (!std::exchange(isInWord, true)) {
            words.emplace_back();
        }
        const char next = index + 1 < line.size() ? line[index + 1] : '\0';
        if (quote ? c == quote : c == '\'' || c == '"') {
            quote = quote ? '\0' : c;
        } else if (c == '\\' && next && (!quote || (quote == '"' && (next == '"' || next == '\\')))) {
            words.back() += line[++index];
        } else {
            words.back() += c;
        }
    }
    if (quote) {
        fail("the command has a {} that is not closed", quote);
    }
    return words;
}

/// Keeps only the end of what a command prints, which may be without limit.
class OutputWatch {
public:
    explicit OutputWatch(std::string_view message) : message_(message) {}

    void add(const QByteArray& bytes) {
        constexpr qsizetype keptBytes = 4096;
        tail_ += bytes;
        hasMessage_ = hasMessage_ || tail_.contains(QByteArrayView(message_));
        tail_ = tail_.right(keptBytes + std::ssize(message_));
    }
    bool hasMessage() const { return hasMessage_; }
    std::string lastLine() const {
        constexpr qsizetype longest = 300;
        return printable(tail_.trimmed().split('\n').back().trimmed().left(longest).toStdString());
    }

private:
    std::string_view message_;
    QByteArray tail_;
    bool hasMessage_ = false;
};

} // namespace

CheckCommand::CheckCommand(std::string_view line) : words_(splitWords(line)) {
    if (std::ranges::none_of(words_, [](const std::string& word) { return word.find(pathMark) != word.npos; })) {
        fail("the command needs {} where the path of the model goes", pathMark);
    }
}

CheckCommand::Verdict CheckCommand::run(const std::filesystem::path& model, std::string_view message,
                                        Progress& progress) const {
    constexpr int cancelCheckMilliseconds = 50;
    QStringList words;
    for (const std::string& word : words_) {
        words << QString::fromStdString(word).replace(QLatin1StringView(pathMark),
                                                      QString::fromStdU16String(model.u16string()));
    }
    QProcess process;
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.setStandardInputFile(QProcess::nullDevice());
    // Otherwise Ctrl-C would reach it too, and look like a failure.
    process.setUnixProcessParameters(QProcess::UnixProcessFlag::CreateNewSession);
    process.start(words.first(), words.sliced(1));
    if (!process.waitForStarted(-1)) {
        fail("cannot start {}: {}", printable(words_.front()), process.errorString().toStdString());
    }
    OutputWatch output(message);
    while (process.state() != QProcess::NotRunning) {
        if (progress.cancelled()) {
            ::kill(-static_cast<pid_t>(process.processId()), SIGKILL);
            process.waitForFinished(-1);
            throw Cancelled();
        }
        process.waitForFinished(cancelCheckMilliseconds);
        output.add(process.readAll());
    }
    Verdict verdict{.lastLine = output.lastLine(), .hasPrintedMessage = output.hasMessage()};
    if (process.exitStatus() == QProcess::CrashExit) {
        verdict.ending = "dies of " + causeOfDeath(process.exitCode());
    } else if (process.exitCode() != 0) {
        verdict.ending = fmt::format("ends with status {}", process.exitCode());
    }
    return verdict;
}

} // namespace graphloupe
