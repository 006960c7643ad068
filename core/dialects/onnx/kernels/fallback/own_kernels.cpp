#include "core/dialects/onnx/kernels/fallback/own_kernels.h"

#include "core/base/error.h"
#include "core/ir/elements.h"
#include "core/ir/packed_bits.h"

#include <algorithm>

namespace graphloupe::fallback {
namespace {

template <typename Number>
std::vector<Number> runningProducts(std::vector<Number> numbers, const AroundAxis& axis, bool exclusive, bool reverse) {
    // Unsigned, so that an overflow wraps around.
    using Product = std::conditional_t<std::is_integral_v<Number>, std::uint64_t, Number>;
    for (std::int64_t lane = 0; lane < axis.outer * axis.inner; ++lane) {
        Product product = 1;
        for (std::int64_t step = 0; step < axis.length; ++step) {
            const std::int64_t along = reverse ? axis.length - 1 - step : step;
            Number& number = numbers[(lane / axis.inner * axis.length + along) * axis.inner + lane % axis.inner];
            const Product before = std::exchange(product, product * static_cast<Product>(number));
            number = static_cast<Number>(exclusive ? before : product);
        }
    }
    return numbers;
}

Tensor cumProd(const Operands& operands) {
    const Tensor& x = operands[0];
    if (operands[1].elementCount() != 1) {
        fail("the axis must be a single element");
    }
    const AroundAxis axis(x, toInts(operands[1])[0]);
    const bool exclusive = operands.integer("exclusive") != 0;
    const bool reverse = operands.integer("reverse") != 0;
    return isFloat(x.dtype)
               ? tensorFromDoubles(x.dtype, x.sizes, runningProducts(toDoubles(x), axis, exclusive, reverse))
               : tensorFromInts(x.dtype, x.sizes, runningProducts(toInts(x), axis, exclusive, reverse));
}

Tensor tensorScatter(const Operands& operands) {
    const Tensor& cache = operands[0];
    const Tensor& update = operands[1];
    const AroundAxis to(cache, operands.integer("axis"));
    const AroundAxis from(update, operands.integer("axis"));
    const std::vector<std::int64_t> starts = operands.has(2) ? toInts(operands[2]) : Sizes(cache.sizes[0], 0);
    if (to.index == 0 || to.outer != from.outer || to.inner != from.inner || from.length > to.length ||
        std::ssize(starts) != cache.sizes[0]) {
        fail("an update of shape {} with {} indices does not fit a cache of shape {}", sizesText(update.sizes),
             starts.size(), sizesText(cache.sizes));
    }
    const bool wraps = operands.attribute("mode").text() == "circular";
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::copy(cache.bytes().span, out.begin());
        for (std::int64_t i = 0; i < update.elementCount(); ++i) {
            const std::int64_t row = i / from.inner / from.length;
            const std::int64_t start = starts[row / (to.outer / cache.sizes[0])];
            if (start < 0 || (!wraps && start > to.length - from.length)) {
                fail("{} entries from index {} do not fit a cache of {}", from.length, start, to.length);
            }
            const std::int64_t along = (start % to.length + i / from.inner % from.length) % to.length;
            copyElement(out.data(), (row * to.length + along) * to.inner + i % to.inner, update.bytes().data(), i,
                        bitsPerElement(cache.dtype));
        }
    };
    return Tensor::fromBytes(cache.dtype, cache.sizes, Bytes::build(cache.bytes().size(), fill));
}

} // namespace

std::shared_ptr<Kernel> ownKernel(Host& /*host*/, const OnnxOperator& refused) {
    static const std::map<std::string_view, Tensor (*)(const Operands&)> kernels{
        {"BitCast", bitCast},
        {"Cast", cast},
        {"CumProd", cumProd},
        {"DeformConv", deformConv},
        {"DequantizeLinear", dequantizeLinear},
        {"QuantizeLinear", quantizeLinear},
        {"TensorScatter", tensorScatter},
    };
    const auto found = kernels.find(refused.node.op);
    // A conversion that ONNX Runtime has, and only refuses in a newer opset, is better left to it.
    const bool converts = refused.node.op == "Cast" || refused.node.op.ends_with("Linear");
    if (found == kernels.end() || (converts && refused.opset > 25)) {
        return nullptr;
    }
    return makeKernel("Graphloupe's own kernel", [refused, compute = found->second](const KernelCall& call) {
        return RunValues{{Datum::ofTensor(compute(Operands(refused, call.inputs)))}};
    });
}

} // namespace graphloupe::fallback
