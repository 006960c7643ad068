#include "core/edit/pasted_script.h"

#include "core/base/error.h"
#include "core/formats/literal.h"

#include <QString>
#include <QStringList>

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

QChar plainQuote(QChar character) {
    return QStringView(u"\u201C\u201D\u201E\u2033\u00AB\u00BB").contains(character) ? u'"'
           : QStringView(u"\u2018\u2019\u201A").contains(character)                 ? u'\''
                                                                                    : character;
}

/// The lines around the block are left empty, so that a message names the line of the file.
QString insideCodeFence(const QString& text) {
    QStringList lines = text.split(u'\n');
    const auto isFence = [](const QString& line) {
        return line.trimmed().startsWith("```") || line.trimmed().startsWith("~~~");
    };
    const auto count = std::ranges::count_if(lines, isFence);
    if (count > 2) {
        fail("the text has several code fences; give only the one with the script");
    }
    const auto opening = std::ranges::find_if(lines, isFence);
    if (count == 2) {
        std::fill(std::find_if(opening + 1, lines.end(), isFence), lines.end(), QString());
        std::fill(lines.begin(), opening, QString());
    }
    if (count > 0) {
        opening->clear();
    }
    return lines.join(u'\n');
}

} // namespace

std::string withPlainPunctuation(std::string_view text) {
    if (!QUtf8StringView(text).isValidUtf8()) {
        return std::string(text);
    }
    QString plain;
    // The quote that opened the current string, as it was written.
    QChar opening;
    bool isEscaped = false;
    for (QChar character : QString::fromUtf8(text)) {
        const bool isCurly = opening != plainQuote(opening);
        if (std::exchange(isEscaped, false)) {
            plain += character;
        } else if (!opening.isNull()) {
            const bool closes = (isCurly ? plainQuote(character) : character) == plainQuote(opening);
            isEscaped = character == u'\\' && plainQuote(opening) == u'"';
            plain += closes ? plainQuote(std::exchange(opening, {})) : character;
        } else if (plainQuote(character) == u'"' || plainQuote(character) == u'\'') {
            opening = character;
            plain += plainQuote(character);
        } else if (character.category() != QChar::Other_Format) {
            plain += character.unicode() > 127 && character.isSpace() ? u' ' : character;
        }
    }
    return plain.toStdString();
}

nlohmann::json parsePastedJson(std::string_view text) {
    if (nlohmann::json::accept(text)) {
        return parseJson(text);
    }
    const std::string plain = withPlainPunctuation(insideCodeFence(QString::fromUtf8(text)).toStdString());
    try {
        return parseJson(plain);
    } catch (const Error& error) {
        const bool hasCurlyQuotes = std::ranges::any_of(
            QString::fromStdString(plain), [](QChar character) { return plainQuote(character) != character; });
        const bool hasSingleQuotes =
            plain.find("'edits'") != std::string::npos || plain.find("'op'") != std::string::npos;
        fail("{}{}", error.what(),
             hasCurlyQuotes    ? "; it has curly quotes, which must be plain ones"
             : hasSingleQuotes ? "; JSON needs double quotes, as json.dumps writes them"
                               : "");
    }
}

} // namespace graphloupe
