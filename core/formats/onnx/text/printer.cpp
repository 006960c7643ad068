#include "core/formats/onnx/text/printer.h"

#include "core/base/error.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

namespace protobuf = google::protobuf;

/// Keeps the sink's exceptions out of protobuf, which writes from destructors.
class SinkStream final : public protobuf::io::CopyingOutputStream {
public:
    explicit SinkStream(const ByteSink& sink) : sink_(sink) {}

    bool Write(const void* buffer, int size) override {
        try {
            sink_({static_cast<const char*>(buffer), static_cast<std::size_t>(size)});
        } catch (...) {
            failure = std::current_exception();
        }
        return !failure;
    }

    std::exception_ptr failure;

private:
    const ByteSink& sink_;
};

void printProtobufText(const onnx::ModelProto& proto, const ByteSink& sink) {
    protobuf::TextFormat::Printer printer;
    // It would print them by number, which no parser reads back.
    printer.SetHideUnknownFields(true);
    SinkStream stream(sink);
    {
        protobuf::io::CopyingOutputStreamAdaptor buffered(&stream, 1 << 20);
        std::ignore = printer.Print(proto, &buffered);
    }
    if (stream.failure) {
        std::rethrow_exception(stream.failure);
    }
}

void printJson(const onnx::ModelProto& proto, const ByteSink& sink) {
    protobuf::json::PrintOptions options;
    options.add_whitespace = true;
    options.preserve_proto_field_names = true;
    std::string text;
    if (const auto status = protobuf::json::MessageToJsonString(proto, &text, options); !status.ok()) {
        fail("the model cannot be written as JSON: {}", status.message());
    }
    sink(text);
}

} // namespace

void printModel(const onnx::ModelProto& proto, Format format, const ByteSink& sink) {
    (format == formatNamed("onnx-syntax") ? printSyntax
     : format == formatNamed("onnx-json") ? printJson
                                          : printProtobufText)(proto, sink);
}

} // namespace graphloupe::onnx_format
