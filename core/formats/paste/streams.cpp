#include "core/formats/paste/streams.h"

#include "core/formats/paste/scanner.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace graphloupe {
namespace {

constexpr std::size_t mostFields = 32;
constexpr std::size_t mostStreams = 4096;
constexpr std::size_t mostTriedFields = 5;

/// The words and numbers of a prefix. A date, a time or an address is one field.
void splitIntoFields(std::string_view prefix, std::vector<std::string_view>& fields) {
    static constexpr CharSet joinsNumbers(":.,-/");
    fields.clear();
    Scanner in(prefix);
    while (in.takeWhile([](char c) { return !isWordChar(c); }), !in.atEnd() && fields.size() < mostFields) {
        const std::size_t begin = in.position();
        while (isDigit(in.takeWhile(isWordChar).back()) && joinsNumbers(in.peek()) && isDigit(in.peek(1))) {
            in.advance();
        }
        fields.push_back(in.since(begin));
    }
}

/// Calls `visit` with the number, the cleaned text and the prefix's fields of each line.
void forEachPrefixedLine(const CleanText& clean, const auto& visit) {
    std::vector<std::string_view> fields;
    std::size_t number = 0;
    for (Scanner in(clean.text); !in.atEnd(); in.advance(), ++number) {
        const std::size_t begin = in.position();
        const std::string_view line = in.takeLine();
        splitIntoFields(
            std::string_view(clean.withPrefixes).substr(begin, Scanner(line).takeWhile(isWhitespace).size()), fields);
        visit(number, line, fields);
    }
}

/// A rank comes back after lines of other ranks, which a time or a line number does not. Those of few values first.
std::vector<std::size_t> fieldsThatComeBack(const CleanText& clean) {
    struct History {
        std::unordered_set<std::string_view> values;
        std::string_view last;
        bool comesBack = false;
    };
    std::array<History, mostFields> histories;
    forEachPrefixedLine(clean, [&](std::size_t, std::string_view, std::span<const std::string_view> fields) {
        for (std::size_t position = 0; position < fields.size(); ++position) {
            History& history = histories[position];
            if (history.values.size() <= mostStreams &&
                std::exchange(history.last, fields[position]) != fields[position]) {
                history.comesBack |= !history.values.insert(fields[position]).second;
            }
        }
    });
    std::vector<std::size_t> positions;
    for (std::size_t position = 0; position < mostFields; ++position) {
        if (histories[position].comesBack && histories[position].values.size() <= mostStreams) {
            positions.push_back(position);
        }
    }
    std::ranges::stable_sort(positions, {}, [&](std::size_t position) { return histories[position].values.size(); });
    positions.resize(std::min(positions.size(), mostTriedFields));
    return positions;
}

/// A line without those fields goes on from the line before it. `positions` are sorted.
std::vector<Stream> sortedByFields(const CleanText& clean, std::span<const std::size_t> positions,
                                   TextFormats formats) {
    std::vector<Stream> streams(1);
    std::unordered_map<std::string, std::size_t> byName;
    std::size_t current = 0;
    forEachPrefixedLine(clean,
                        [&](std::size_t number, std::string_view line, std::span<const std::string_view> fields) {
                            if (positions.back() < fields.size()) {
                                std::string name;
                                for (const std::size_t position : positions) {
                                    name.append(name.empty() ? "" : " ").append(fields[position]);
                                }
                                current = byName.try_emplace(name, streams.size()).first->second;
                                if (current == streams.size()) {
                                    streams.push_back({std::move(name)});
                                }
                            }
                            streams[current].text.append(line) += '\n';
                            streams[current].lineNumbers.push_back(number);
                        });
    for (Stream& stream : streams) {
        stream.dumps = findAllDumps(stream.text, formats);
    }
    std::erase_if(streams, [](const Stream& stream) { return stream.dumps.empty(); });
    return streams;
}

/// Where these are the same, no line of another stream lay within a dump, and nothing needs to be read.
std::vector<std::size_t> dumpLengths(std::span<const Stream> streams) {
    std::vector<std::size_t> lengths;
    for (const Stream& stream : streams) {
        for (const FoundDump& found : stream.dumps) {
            lengths.push_back(found.dump.end - found.dump.begin);
        }
    }
    std::ranges::sort(lengths);
    return lengths;
}

} // namespace

void Stream::restoreLineNumbers() {
    if (lineNumbers.empty()) {
        return;
    }
    const LineIndex lines(text);
    for (FoundDump& found : dumps) {
        for (std::size_t* offset : {&found.dump.begin, &found.dump.end}) {
            const std::size_t line = std::min<std::size_t>(lines.span(*offset, *offset).line, lineNumbers.size()) - 1;
            *offset += lineNumbers[line] - line;
        }
    }
    std::string spread;
    Scanner in(text);
    for (std::size_t next = 0; const std::size_t number : std::exchange(lineNumbers, {})) {
        spread.append(number - std::exchange(next, number + 1), '\n').append(in.takeLine()) += '\n';
        in.advance();
    }
    text = std::move(spread);
}

std::vector<Stream> separateStreams(CleanText clean, TextFormats formats, Progress& progress) {
    const std::vector<std::size_t> candidates =
        clean.withPrefixes.empty() ? std::vector<std::size_t>() : fieldsThatComeBack(clean);
    std::vector<Stream> best;
    best.push_back({.text = candidates.empty() ? std::move(clean.text) : clean.text, .dumps = std::move(clean.dumps)});
    const std::vector<std::size_t> mixedLengths = dumpLengths(best);
    std::optional<Soundness> bestSoundness;
    // Several fields may be needed, such as a host and its local rank.
    std::vector<std::vector<std::size_t>> choices;
    for (const std::size_t candidate : candidates) {
        choices.push_back({candidate});
    }
    for (std::size_t index = 0;
         index < choices.size() && (!bestSoundness || index < candidates.size() || bestSoundness->flaws > 0); ++index) {
        std::vector<Stream> streams = sortedByFields(clean, choices[index], formats);
        if (dumpLengths(streams) == mixedLengths) {
            continue;
        }
        if (!bestSoundness) {
            bestSoundness = soundnessOf(best, progress);
        }
        if (const Soundness soundness = soundnessOf(streams, progress); soundness.isBetterThan(*bestSoundness)) {
            best = std::move(streams);
            bestSoundness = soundness;
        }
        for (const std::size_t candidate : candidates) {
            if (candidate > choices[index].back()) {
                choices.push_back(choices[index]);
                choices.back().push_back(candidate);
            }
        }
    }
    return best;
}

Soundness soundnessOf(std::span<const Stream> streams, Progress& progress) {
    Soundness soundness;
    for (const Stream& stream : streams) {
        soundness.add(stream.text, stream.dumps, progress);
    }
    return soundness;
}

} // namespace graphloupe
