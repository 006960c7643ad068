#pragma once

#include "core/dialects/onnx/kernels/ort_values.h"
#include "core/run/kernel.h"

#include <map>

struct OrtSession;

namespace onnx {
class ModelProto;
}

namespace graphloupe {

/// ONNX Runtime on one model. All sessions share one pool of threads.
class SingleSession {
public:
    enum class Optimizations : std::uint8_t { None, All };

    /// Throws an Error where ONNX Runtime refuses the model. The first session decides the size of the pool.
    /// `constants` are the data of the model's external initializers, and must outlive the session.
    SingleSession(const onnx::ModelProto& model, int threads, const std::map<std::string, Datum>& constants = {},
                  Optimizations optimizations = Optimizations::None);
    SingleSession(const SingleSession&) = delete;
    SingleSession& operator=(const SingleSession&) = delete;
    ~SingleSession();

    /// Those of `inputs` that are not None are the model's inputs. Gives its outputs.
    RunValues run(std::span<const RunValue> inputs) const;

private:
    OrtSession* session_ = nullptr;
    std::vector<OrtValuePtr> constants_;
    std::vector<std::string> names_;
    /// Of the inputs, and then of the outputs.
    std::vector<const char*> namePointers_;
    std::size_t inputCount_;
};

} // namespace graphloupe
