#include "core/workflows/value_choice.h"

#include "core/base/error.h"
#include "core/formats/literal.h"
#include "core/formats/tensor_files/tensor_files.h"

namespace graphloupe {

Datum makeValue(const ValueChoice& choice, const std::string& name, const Type& type, ImageReader readImage) {
    using Source = ValueChoice::Source;
    if ((choice.source == Source::File || choice.source == Source::Image) && choice.file.empty()) {
        fail("choose a file");
    }
    // A list of numbers is a tensor unless the type says otherwise.
    const Type wanted = type.isKnown() ? type : Type::tensor(DType::Unknown);
    switch (choice.source) {
    case Source::Literal:
        if (choice.literal.empty()) {
            fail("type a value, such as [[1, 2], [3, 4]]");
        }
        return parseLiteral(choice.literal, wanted);
    case Source::File: return narrowedTo(type, readTensorValue(choice.file, name, type));
    case Source::Image: return Datum::ofTensor(readImage(choice.file, type, choice.image));
    default: break;
    }
    Model holder;
    const ValueId input = holder.addInput(holder.addGraph({}), name, wanted);
    return generateInput(holder, input, {.generators = {{name, choice.generator}}});
}

} // namespace graphloupe
