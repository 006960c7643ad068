#include "core/formats/paste/text_format.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/formats/paste/wrapping.h"

#include <algorithm>

namespace graphloupe {
namespace {

class PasteReader {
public:
    PasteReader(std::string_view bytes, TextFormats formats, Progress& progress)
        : bytes_(bytes), formats_(formats), progress_(progress), streams_(streamsOf(pastedText())),
          signs_(findWrapSigns(streams_)) {}

    std::optional<Model> read(std::size_t dumpIndex, const std::filesystem::path& path) && {
        // Wrapping is looked into where lines look wrapped, and otherwise only once the text has failed to read.
        const bool isSuspect = signs_.isEvident || titles().empty();
        if (isSuspect) {
            joinIfWrapped();
        }
        if (titles().empty()) {
            return std::nullopt;
        }
        Model model = readDump(dumpIndex, path);
        if (!isSuspect && hasFlaws(model)) {
            streams_ = streamsOf(pastedText());
            if (joinIfWrapped()) {
                model = readDump(dumpIndex, path);
            }
        }
        noteWrapping(model);
        return model;
    }

private:
    static bool hasFlaws(const Model& model) {
        Soundness soundness;
        soundness.add(model);
        return soundness.flaws > 0;
    }

    std::string pastedText() const {
        std::string text = decodeText(bytes_);
        normalizeCharacters(text);
        return text;
    }

    std::vector<Stream> streamsOf(std::string text) const {
        return separateStreams(cleanPaste(std::move(text), formats_), formats_, progress_);
    }

    std::vector<std::string> titles() const {
        std::vector<std::string> titles;
        for (const Stream& stream : streams_) {
            for (const FoundDump& found : stream.dumps) {
                std::string title =
                    found.dump.title.empty() ? fmt::format("Dump {}", titles.size() + 1) : found.dump.title;
                titles.push_back(stream.name.empty() ? title : fmt::format("{} ({})", title, printable(stream.name)));
            }
        }
        return titles;
    }

    /// The model takes its stream's text.
    Model readDump(std::size_t dumpIndex, const std::filesystem::path& path) {
        Model model;
        model.path = path;
        model.dumps = titles();
        model.dumpIndex = dumpIndex;
        if (dumpIndex >= model.dumps.size()) {
            fail("there is no dump {}: the text holds {}", dumpIndex + 1, model.dumps.size());
        }
        auto stream = streams_.begin();
        for (; dumpIndex >= stream->dumps.size(); ++stream) {
            dumpIndex -= stream->dumps.size();
        }
        stream->restoreLineNumbers();
        const auto& [dump, reader] = stream->dumps[dumpIndex];
        model.format = dump.format;
        model.sourceText = std::make_shared<const std::string>(std::move(stream->text));
        reader.read(model, dump, progress_);
        return model;
    }

    /// A text whose lines may have been wrapped at that width.
    struct Suspect {
        std::string_view text;
        std::size_t width = 0;
        std::size_t margin = 0;
    };

    /// Tries each way of joining lines, and keeps the one that reads best, if it reads better than the text as it is.
    bool joinIfWrapped() {
        const std::string pasted = pastedText();
        // Prefixes may have been added after the wrapping.
        const std::string cleaned = signs_.margin > 0 && streams_.size() == 1 ? streams_[0].text : "";
        const bool mayBeQuoted = pasted.find("\\n") != std::string::npos;
        std::vector<Suspect> suspects{{cleaned, signs_.width, signs_.margin}};
        if (signs_.margin < 2) {
            suspects.push_back({pasted, signs_.width});
        }
        if (const std::size_t width = widthOfText(pasted); width != signs_.width && (mayBeQuoted || titles().empty())) {
            suspects.push_back({pasted, width});
        }
        for (const Suspect& suspect : suspects) {
            // The rest of a quoted dump may begin in any way.
            bool mayHaveRests = mayBeQuoted || signs_.oddLines > 0;
            std::optional<std::string> previous;
            for (const WrapStyle style :
                 {WrapStyle::TrimmedColumn, WrapStyle::Column, WrapStyle::EveryFullLine, WrapStyle::Words}) {
                std::optional<std::string> joined =
                    style == WrapStyle::EveryFullLine && !mayHaveRests
                        ? std::nullopt
                        : joinWrappedLines(suspect.text, suspect.width, suspect.margin, style);
                if (joined && joined != previous && takeIfBetter(*joined, suspect.width - suspect.margin) &&
                    soundness_->flaws == 0) {
                    return true;
                }
                mayHaveRests = mayHaveRests || joined.has_value();
                previous = std::move(joined);
            }
        }
        return joinedAt_ > 0;
    }

    bool takeIfBetter(const std::string& joined, std::size_t width) {
        if (!soundness_) {
            soundness_ = soundnessOf(streams_, progress_);
        }
        std::vector<Stream> streams = streamsOf(joined);
        const Soundness soundness = soundnessOf(streams, progress_);
        // The rest of a comment can pass for a statement, so lines that look wrapped are joined even if they read.
        const bool isWhole =
            soundness.flaws == 0 && soundness.wholeDumps > 0 &&
            (soundness_->flaws > 0 || (signs_.isEvident && soundness.wholeDumps >= soundness_->wholeDumps) ||
             soundness_->wholeDumps == 0);
        const bool hasFewerFlaws =
            (soundness.flaws < soundness_->flaws || soundness_->links == 0) && soundness.isBetterThan(*soundness_);
        if (!isWhole && !hasFewerFlaws) {
            return false;
        }
        streams_ = std::move(streams);
        soundness_ = soundness;
        joinedAt_ = width;
        return true;
    }

    void noteWrapping(Model& model) const {
        if (joinedAt_ > 0) {
            model.diagnostics.push_back(
                {Severity::Note, fmt::format("lines that were wrapped at column {} have been joined", joinedAt_)});
        }
        if ((joinedAt_ == 0 && !signs_.isEvident && signs_.oddLines < 2) || !hasFlaws(model)) {
            return;
        }
        const std::string cause =
            fmt::format("the lines seem to be wrapped at column {}, so write the dump to a file and open that",
                        joinedAt_ > 0 ? joinedAt_ : signs_.width - signs_.margin);
        if (const auto gap = std::ranges::find_if(model.diagnostics, &Diagnostic::marksGap);
            gap != model.diagnostics.end()) {
            gap->message += "; " + cause;
        } else {
            model.diagnostics.push_back({Severity::Warning, cause});
        }
    }

    std::string_view bytes_;
    TextFormats formats_;
    Progress& progress_;
    std::vector<Stream> streams_;
    WrapSigns signs_;
    /// Of `streams_`, once it was needed.
    std::optional<Soundness> soundness_;
    std::size_t joinedAt_ = 0;
};

} // namespace

std::optional<Model> readText(std::string_view bytes, std::span<const TextFormat> formats, std::size_t dumpIndex,
                              const std::filesystem::path& path, Progress& progress) {
    return PasteReader(bytes, formats, progress).read(dumpIndex, path);
}

} // namespace graphloupe
