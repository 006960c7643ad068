#include "core/dialects/aten/kernels/registry.h"

#include "core/base/error.h"
#include "core/dialects/aten/kernels/libtorch.h"
#include "core/dialects/aten/schemas/forbidden.h"

namespace graphloupe::libtorch {
namespace {

namespace jit = ::torch::jit;

/// They are about how the graph calls libtorch, which its reader can do nothing about.
class NoWarnings : public c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
};

/// Code that merely mentions the operator still compiles, so that the archive opens and a run stops at that node.
void registerRefusal(const c10::FunctionSchema& schema) {
    const auto refuse = [name = schema.name()](jit::Stack&) { failAsForbidden(name); };
    jit::registerOperator(jit::Operator(schema.name(), schema.overload_name(), schema.arguments(), schema.returns(),
                                        refuse, c10::AliasAnalysisKind::FROM_SCHEMA));
}

/// Detection and segmentation models use these. Their kernels are torchvision's, but its signatures suffice to open
/// such an archive and run it up to that node.
void declareVisionOperators() {
    constexpr auto regions = "Tensor input, Tensor rois, float spatial_scale, int pooled_height, int pooled_width";
    const std::string signatures[] = {
        "box_iou_rotated(Tensor boxes1, Tensor boxes2) -> Tensor",
        "nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor",
        fmt::format("roi_align({}, int sampling_ratio, bool aligned) -> Tensor", regions),
        fmt::format("roi_pool({}) -> (Tensor, Tensor)", regions),
        fmt::format("ps_roi_align({}, int sampling_ratio) -> (Tensor, Tensor)", regions),
        fmt::format("ps_roi_pool({}) -> (Tensor, Tensor)", regions),
        ("deform_conv2d(Tensor input, Tensor weight, Tensor offset, Tensor mask, Tensor bias, int stride_h, "
         "int stride_w, int pad_h, int pad_w, int dilation_h, int dilation_w, int groups, int offset_groups, "
         "bool use_mask) -> Tensor"),
    };
    for (const std::string& signature : signatures) {
        const auto refuse = [](jit::Stack&) { fail("its kernel is part of torchvision, not of libtorch"); };
        jit::registerOperator(jit::Operator("torchvision::" + signature, refuse, c10::AliasAnalysisKind::FROM_SCHEMA));
    }
}

} // namespace

void secureRegistry() {
    for (const auto& op : jit::getAllOperators()) {
        if (isForbidden(op->schema().name())) {
            const c10::FunctionSchema schema = op->schema();
            jit::deregisterOperator(schema);
            if (!schema.is_vararg() && !schema.is_varret()) {
                registerRefusal(schema);
            }
        }
    }
    declareVisionOperators();
    // Standard output is where the command line puts its results.
    jit::setPrintHandler([](const std::string& text) { fmt::print(stderr, "{}", text); });
}

void silenceWarnings() {
    static NoWarnings handler;
    c10::WarningUtils::set_warning_handler(&handler);
}

std::string messageOf(const std::exception& exception) {
    const auto* own = dynamic_cast<const c10::Error*>(&exception);
    std::string_view message = own ? own->what_without_backtrace() : exception.what();
    for (const std::string_view aside : {"\nException raised from", " This could be because the operator"}) {
        message = message.substr(0, message.find(aside));
    }
    message.remove_prefix(std::min(message.find_first_not_of(" \n"), message.size()));
    return std::string(message.substr(0, message.find_last_not_of(" \n") + 1));
}

void failAsForbidden(std::string_view op) {
    fail("{} is not allowed: a model may not touch files, reach other processes or run Python", op);
}

} // namespace graphloupe::libtorch
