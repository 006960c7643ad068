#pragma once

#include "core/ir/model.h"

#include <map>
#include <string>
#include <tuple>
#include <type_traits>

/// Carries models and data between two processes of the same build. It is never stored, so it has no version.
/// Weights that lie in a file travel as references.
///
/// A struct that is not trivially copyable joins with `static auto fields(auto& self) { return std::tie(...); }`.
namespace graphloupe {

template <typename T>
concept HasFields = requires(T& item) { T::fields(item); };

template <typename T>
concept PlainBytes = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !HasFields<T>;

class WireWriter {
public:
    template <typename... Items>
    void operator()(const Items&... items) {
        (write(items), ...);
    }
    std::string take() { return std::move(buffer_); }

private:
    template <PlainBytes T>
    void write(const T& item) {
        buffer_.append(reinterpret_cast<const char*>(&item), sizeof item);
    }
    template <HasFields T>
    void write(const T& item) {
        std::apply(*this, T::fields(item));
    }
    template <typename T>
    void write(const std::vector<T>& items) {
        write(items.size());
        if constexpr (PlainBytes<T>) {
            buffer_.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
        } else {
            for (const T& item : items) {
                write(item);
            }
        }
    }
    template <typename T>
        requires(!PlainBytes<std::optional<T>>)
    void write(const std::optional<T>& item) {
        write(item.has_value());
        if (item) {
            write(*item);
        }
    }
    template <typename A, typename B>
        requires(!PlainBytes<std::pair<A, B>>)
    void write(const std::pair<A, B>& item) {
        (*this)(item.first, item.second);
    }
    template <typename Key, typename T>
    void write(const std::map<Key, T>& items) {
        write(std::vector<std::pair<Key, T>>(items.begin(), items.end()));
    }
    void write(const std::string& text);
    void write(const std::filesystem::path& path);
    void write(const std::shared_ptr<const SourceFile>& file);
    void write(const Bytes& bytes);
    void write(const Dim& dim);
    void write(const Type& type);
    void write(const Tensor& tensor);
    void write(const Datum& datum);
    void write(const Attribute& attribute);
    void write(const Opset& opset);
    void write(const Diagnostic& diagnostic);
    void write(const Model& model);

    std::string buffer_;
    std::vector<const SourceFile*> files_;
};

/// Throws an Error where the message ends early, or a file that it refers to has changed.
class WireReader {
public:
    explicit WireReader(std::string_view message) : rest_(message) {}

    template <typename... Items>
    void operator()(Items&... items) {
        (read(items), ...);
    }
    template <typename T>
    T next() {
        T item{};
        read(item);
        return item;
    }

private:
    std::string_view take(std::size_t size);
    void copyTo(void* target, std::size_t size);
    std::size_t readCount();

    template <PlainBytes T>
    void read(T& item) {
        copyTo(&item, sizeof item);
    }
    template <HasFields T>
    void read(T& item) {
        std::apply(*this, T::fields(item));
    }
    template <typename T>
    void read(std::vector<T>& items) {
        items.resize(readCount());
        if constexpr (PlainBytes<T>) {
            copyTo(items.data(), items.size() * sizeof(T));
        } else {
            for (T& item : items) {
                read(item);
            }
        }
    }
    template <typename T>
        requires(!PlainBytes<std::optional<T>>)
    void read(std::optional<T>& item) {
        item = next<bool>() ? std::optional(next<T>()) : std::nullopt;
    }
    template <typename A, typename B>
        requires(!PlainBytes<std::pair<A, B>>)
    void read(std::pair<A, B>& item) {
        (*this)(item.first, item.second);
    }
    template <typename Key, typename T>
    void read(std::map<Key, T>& items) {
        auto pairs = next<std::vector<std::pair<Key, T>>>();
        items = {std::make_move_iterator(pairs.begin()), std::make_move_iterator(pairs.end())};
    }
    void read(std::string& text);
    void read(std::filesystem::path& path);
    void read(std::shared_ptr<const SourceFile>& file);
    void read(Bytes& bytes);
    void read(Dim& dim);
    void read(Type& type);
    void read(Tensor& tensor);
    void read(Datum& datum);
    void read(Attribute& attribute);
    void read(Opset& opset);
    void read(Diagnostic& diagnostic);
    void read(Model& model);

    std::string_view rest_;
    std::vector<std::shared_ptr<const SourceFile>> files_;
};

template <typename... Arguments>
std::string encode(const Arguments&... arguments) {
    WireWriter writer;
    writer(arguments...);
    return writer.take();
}

} // namespace graphloupe
